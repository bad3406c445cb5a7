"""Takes a config's structures; gives a `Sampled` ensemble, on a fixed or a flexible backbone."""

from rescca.sampling.confidence import confidence_warnings
from rescca.sampling.ensembles import Sampled, sample_ensemble
from rescca.sampling.mutations import variant_of
from rescca.sampling.plan import make_plan
from rescca.sampling.repairs import drop
from rescca.sampling.rotamers.geometry import SIDE_CHAINS, Atom

"""Takes an ensemble; gives each residue's features as a `Model`, and their `Moments`."""

from rescca.kernel.basis import (
    MOST_STRONG,
    Basis,
    label_rng,
    leading_directions,
    shrinkage,
    strong,
    subsample,
    whitener,
)
from rescca.kernel.features import FeatureMap
from rescca.kernel.model import Model, automatic_regularization, fit_model
from rescca.kernel.moments import (
    CHEAP_INVERSION,
    CHUNK_FRAMES,
    KEPT_BYTES,
    MANY_FEATURES,
    WORKSPACE_BYTES,
    Moments,
    Stream,
    add_products,
    among_frames,
    chunks_of,
    shifted_runs,
)
from rescca.kernel.places import BOUND, presence
from rescca.kernel.von_mises import angle_folds, centred_gram, compiled

"""Takes weighted ensembles and settings; gives plain records. Each question has a folder."""

from rescca.studies.comparisons.classification import fit_classifier, tsybakov
from rescca.studies.comparisons.comparison import Differences, between_ensembles, within_ensemble
from rescca.studies.comparisons.conditions import OTHERS, meeting
from rescca.studies.comparisons.distributions import BIN_DEGREES, CENTRES
from rescca.studies.comparisons.panel import Variants, between_variants
from rescca.studies.domains.partition import Bodies, find_domains, with_couplings
from rescca.studies.network import (
    REDRAWS,
    CouplingNetwork,
    community_table,
    edge_weights,
    find_network,
    pathway_table,
    with_sites,
)
from rescca.studies.nmr.rotamers import STAGGERED
from rescca.studies.observables.bounds import sample_error_bounds
from rescca.studies.observables.explanation import Attribution, attribute
from rescca.studies.observables.regression import Predictor, fit_observable, low_rank
from rescca.studies.pairs.couplings import Couplings, frames_of
from rescca.studies.pairs.problem import Problem, check_names
from rescca.studies.pairs.stages import STAGES, Stage, run_stages
from rescca.studies.scan.ranking import DISTANT, trend
from rescca.studies.scan.site_scan import Strains, scan_ensemble, scan_structure
from rescca.studies.states.model import RAREST
from rescca.studies.states.study import Occupancy, in_state, states_of

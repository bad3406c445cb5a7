"""Takes a table of variables; gives `Dihedrals`, with its replicas, weights and lazy views."""

from rescca.ensemble.arrangement import Arranged, arrange, weighted
from rescca.ensemble.common_core import Core, common_cores, own_core, refitted
from rescca.ensemble.dihedrals import Dihedrals, Origin, check_ensemble
from rescca.ensemble.footage import SNAPSHOTS, Footage, Reading
from rescca.ensemble.frames import (
    GOLDEN,
    between,
    by_replica,
    cuts,
    equal_blocks,
    kish_size,
    replica_groups,
    replica_of,
    spread,
    weight_of,
)
from rescca.ensemble.time_stamps import is_shuffled, read_clocks, run_lengths
from rescca.ensemble.views import Joined, Unread
from rescca.ensemble.weights import COLLAPSED, Probabilities, Weights, normalise, scaled, uniform

"""Takes logs and tables; gives one number a frame: observables, energies and weights."""

from rescca.series.columns import own_table, with_columns
from rescca.series.logs import open_table
from rescca.series.schemes import ROLES, frame_weights, own_weights
from rescca.series.table import Table

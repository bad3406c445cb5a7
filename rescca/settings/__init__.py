"""Takes a config file or keywords; gives checked settings. `definitions` has every setting."""

from rescca.settings.config import (
    analysis_settings,
    block_of,
    keyword_settings,
    own_settings,
    read_protein,
    site_of,
)
from rescca.settings.conflicts import UNUSED_BY_PROTOCOL
from rescca.settings.definitions import (
    Analysis,
    AngleSet,
    Column,
    Condition,
    Counting,
    EnergyUnit,
    Frames,
    KernelName,
    Match,
    Measure,
    Network,
    Pathway,
    Positions,
    Protein,
    Sampling,
    Scheme,
    Selection,
    Site,
    Source,
    StateCounting,
    Weighting,
)
from rescca.settings.schema import suggestion

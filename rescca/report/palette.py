"""The colours of all figures. None relies on telling red from green."""

import numpy as np
from matplotlib.colors import to_hex, to_rgb

# Lightness falls steadily along the sequential ramp, so it also reads in grey.
SEQUENTIAL = ("#fbfdfe", "#cfe6ec", "#86c1d4", "#3f8fc0", "#25579f", "#14235c")
DIVERGING = ("#17457f", "#4b93c7", "#b1d1ee", "#fdfdfd", "#f9d1a3", "#e2822b", "#8a3b04")

# Heatmaps keep full colour for significant pairs, however weak, and mute those that may be chance.
SUPPORTED = ("#62b9f5", "#2b93d8", "#1657b0", "#101f66")
_SIDES = ("#10356b", "#3f9be0"), ("#f2922e", "#7a3003")
SUPPORTED_DIVERGING = tuple(
    to_hex(own) for a, b in _SIDES for own in np.linspace(to_rgb(a), to_rgb(b), 32)
)
UNSUPPORTED = ("#f8f8f8", "#858585")
UNSUPPORTED_DIVERGING = ("#a3b3c6", "#f8f8f8", "#cfb8a3")

# On a structure, nothing may be as light as the background.
STRUCTURE = ("#d9dee3", "#86c1d4", "#3f8fc0", "#14235c")

# From the colour-blind-safe set of Okabe and Ito.
CATEGORICAL = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
BLUE, ORANGE = CATEGORICAL[0], CATEGORICAL[5]
# What the reader has chosen in a network: no community has this colour.
CHOSEN = "#6f1dd1"
PARTNER, LIGAND = "#e8d9b5", "#6aa800"

INK, MUTED, FAINT, BLANK = "#1c2733", "#5b6875", "#b6bfc8", "#eceef0"

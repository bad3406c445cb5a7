"""The test of significance: features of frames in, p- and q-values out.

`components` parts each residue's motions. Products of `steps` and of levels are the `evidence`,
set against their variance by chance, which `timeline` gives and `clock` and `superposition`
correct. `pairs` judges that statistic, and that of the `residuals`, by the `null` of decoys.
`series` does so for one number a frame, and `differences` for two states. All share the `blocks`
of time, the count of `transitions` and the false discovery `rates`. `strength` is the correlation
along the `motions` that hold the evidence.
"""

from rescca.significance.blocks import BLOCKS, Blocks
from rescca.significance.components import (
    DECOYS,
    MOST_DECOYS,
    Components,
    fit_components,
    fit_units,
)
from rescca.significance.differences import (
    Digest,
    Noise,
    combined,
    digest_p_values,
    shift_p_values,
    welch,
)
from rescca.significance.evidence import FEWEST_WITNESSES
from rescca.significance.findings import (
    STRIKING,
    UNLINKED_Q,
    chance_level,
    corrected_matrix,
    judge_pairs,
)
from rescca.significance.motions import Course, Frames, motion
from rescca.significance.pairs import Tests, run_tests
from rescca.significance.rates import NEAR, SUPPORTED_Q, corrected, favour
from rescca.significance.series import following
from rescca.significance.steps import Sums, accumulate
from rescca.significance.strength import STRENGTHS, strength_columns
from rescca.significance.timeline import LEVEL_FRAMES, Sample
from rescca.significance.transitions import FEWEST_TRANSITIONS, passages, switches, two_states

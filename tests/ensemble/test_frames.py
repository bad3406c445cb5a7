import numpy as np
import pytest

from rescca.ensemble import frames


def test_blocks_hold_equal_weight():
    p = np.array([4.0, 0, 0, 2, 2, 1, 1, 1, 1])
    found = frames.equal_blocks(p, range(9), 3)
    assert [frames.weight_of(p, block) for block in found] == [4, 4, 4]
    assert frames.kish_size(p) == frames.kish_size(12, 28) == pytest.approx(144 / 28)

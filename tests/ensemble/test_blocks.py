import numpy as np
import pytest

from rescca.ensemble import blocks


def test_blocks_hold_equal_weight():
    p = np.array([4.0, 0, 0, 2, 2, 1, 1, 1, 1])
    found = blocks.equal_blocks(p, range(9), 3)
    assert [blocks.weight_of(p, block) for block in found] == [4, 4, 4]
    assert blocks.kish_size(p) == blocks.kish_size(12, 28) == pytest.approx(144 / 28)

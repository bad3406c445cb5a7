from dataclasses import replace

import numpy as np
import pytest

from benchmarks.synthetic import independent
from rescca.ensemble import blocks


def test_blocks_hold_equal_weight():
    p = np.array([4.0, 0, 0, 2, 2, 1, 1, 1, 1])
    found = blocks.equal_blocks(p, range(9), 3)
    assert [blocks.weight_of(p, block) for block in found] == [4, 4, 4]
    assert blocks.kish_size(p) == blocks.kish_size(12, 28) == pytest.approx(144 / 28)


def test_the_order_of_replicas_follows_from_their_content():
    rng = np.random.default_rng(0)
    dihedrals = independent(4, 600, rng, replicas=6)
    moved = dihedrals.degrees.reshape(6, 100, -1)[rng.permutation(6)].reshape(600, -1)
    ours, theirs = (
        np.vstack([d.degrees[run] for run in blocks.ordered_replicas(d)])
        for d in (dihedrals, replace(dihedrals, degrees=moved.round(2)))
    )
    np.testing.assert_allclose(ours, theirs, atol=0.01)

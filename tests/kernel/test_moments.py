from dataclasses import replace
from functools import reduce
from operator import iadd

import numpy as np
import pytest

from benchmarks import synthetic
from rescca.kernel import moments
from rescca.kernel.model import fit_model
from rescca.kernel.moments import Stream, chunks_of
from rescca.settings.definitions import Analysis
from rescca.support.archive import restore, store
from rescca.support.parallel import blas_threads


@pytest.fixture(scope="module")
def stream():
    rng = np.random.default_rng(0)
    dihedrals = replace(synthetic.independent(3, 20_000, rng), replicas=(3, 12_000, 7997))
    dihedrals = dihedrals.reweighted(rng.dirichlet(np.ones(20_000)))
    return Stream(dihedrals, fit_model(dihedrals, Analysis()))


def test_parts_merge_exactly_on_any_number_of_threads(stream, tmp_path):
    chunks = chunks_of(range(20_000))
    whole = stream.moments(chunks, threads=3)
    for part in range(3):
        with blas_threads(1):  # as in a job that was given one core
            store(stream.moments(chunks[part::3]), tmp_path / f"{part}.npz")
    merged = reduce(iadd, map(restore, tmp_path.glob("*.npz")))
    assert merged.kish == pytest.approx(1 / np.sum(stream.probabilities**2))
    np.testing.assert_allclose(merged.second, whole.second, rtol=0, atol=1e-14)


@pytest.mark.parametrize("kept", [False, True])
def test_a_turn_rotates_each_replica_in_time(stream, kept):
    stream = Stream(stream.dihedrals, stream.model)
    if kept:
        stream.keep_features(threads=2)
    replicas = np.split(stream.residue(1, range(20_000)), stream.dihedrals.replica_bounds[1:-1], 1)
    rolled = np.hstack([np.roll(own, -int(0.37 * own.shape[1]), axis=1) for own in replicas])
    found = np.hstack([stream.residue(1, chunk, 0.37) for chunk in chunks_of(range(20_000))])
    np.testing.assert_allclose(found, rolled, atol=1e-5)


def test_many_features_are_summed_in_place_to_the_same_moments(stream, monkeypatch):
    features, p = stream.read(range(20_000)).astype(float), stream.probabilities
    monkeypatch.setattr(moments, "MANY_FEATURES", 1)
    monkeypatch.setattr(moments, "PANEL", 7)
    found = stream.moments(chunks_of(range(20_000)), threads=2)
    np.testing.assert_allclose(found.first, features @ p, atol=1e-6)
    np.testing.assert_allclose(found.second, features * p @ features.T, atol=1e-6)


def test_a_stored_model_gives_the_same_features(stream, tmp_path):
    store(stream.model, tmp_path / "model.npz")
    again = Stream(stream.dihedrals, restore(tmp_path / "model.npz"))
    np.testing.assert_array_equal(again.chunk(range(500)).second, stream.chunk(range(500)).second)

"""The order of replicas, frames without weight and shared frames change no output."""

from dataclasses import replace

import mdtraj
import numpy as np
import pandas as pd
import pytest

import rescca
from benchmarks import synthetic
from benchmarks.discoveries import real
from tests.molecules import TRP_CAGE


def outputs(dihedrals, p, values):
    """Every table of an analysis, an observable and a condition, but for the replicas' numbers."""
    result = rescca.analyze(dihedrals, p, sites={"ring": ["3-6"]})
    explained = rescca.explain(dihedrals, values, p)
    compared = rescca.compare(dihedrals, None, p, where=values > 0)
    return [
        *(result.pairs, result.residues, result.convergence, result.sites["ring"], result.rotamers),
        result.agreement.drop(columns="comparison").sort_values(
            "direct_correlation", ignore_index=True
        ),
        explained.residues.assign(together=explained.r2),
        *(compared.residues, compared.pairs),
    ], [len(found.warnings) for found in (result, explained, compared)]


@pytest.fixture(scope="module")
def runs():
    cage = real("trp-cage").cut(slice(0, 4800, 4), ["2-9"])
    cage = replace(cage, replicas=(200,) * 6, origins=(), footage=None)
    p = np.random.default_rng(0).lognormal(0, 0.3, 1200)
    values = np.cos(np.radians(cage.degrees[:, cage.spans["A:LEU:7"].start] + 60))
    return cage, p, values, outputs(cage, p, values)


def assert_same(found, expected):
    for one, other in zip(found[0], expected[0], strict=True):
        pd.testing.assert_frame_equal(one, other, rtol=1e-4, atol=1e-6)
    assert found[1] == expected[1]


def test_the_order_of_the_replicas(runs):
    cage, p, values, expected = runs
    rows = np.arange(1200).reshape(6, -1)[[4, 0, 5, 2, 1, 3]].ravel()
    assert_same(outputs(replace(cage, degrees=cage.degrees[rows]), p[rows], values[rows]), expected)


def test_frames_of_no_weight(runs):
    cage, p, values, expected = runs
    junk = synthetic.relaxing(len(cage.columns), 300, 60, np.random.default_rng(1)).degrees
    longer = replace(
        cage, degrees=np.vstack([junk, cage.degrees], dtype=np.float32), replicas=(500, *[200] * 5)
    )
    found = outputs(longer, np.append(np.zeros(300), p), np.append(np.ones(300), values))
    assert_same(found, expected)


@pytest.mark.parametrize("part", [slice(250), slice(100, 500, 2)])
def test_a_fitted_copy_of_part_of_a_run_is_named_and_used_once(part):
    run = mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=TRP_CAGE / "trp-cage.pdb", stride=10)
    copy = run[part].superpose(run, 5)
    alone, both = (
        rescca.analyze(rescca.load(given), distance_groups=False) for given in (run, [copy, run])
    )
    (warning,) = set(both.warnings) - set(alone.warnings)
    assert warning.startswith(f"Shared frames: {len(copy)} frames of replica 1")
    pd.testing.assert_frame_equal(
        both.pairs.drop(columns="distance"), alone.pairs.drop(columns="distance"), rtol=1e-4
    )

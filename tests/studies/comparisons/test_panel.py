from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

import rescca
from benchmarks.comparison_cases import Process
from benchmarks.panel import is_right, panel, planted, shifted
from rescca import Dihedrals
from rescca.kernel.features import FeatureMap
from rescca.report.figures.panel import draw_dendrogram, draw_variants
from rescca.settings.definitions import Analysis
from rescca.studies.comparisons.panel import between_variants
from rescca.support.messages import InputError

NAMES = ("SER", "VAL", "THR", "CYS", "LEU", "ILE", "MET", "LYS", "ASN", "GLN", "ARG", "TRP")


def runs(seed, count=3, slowest=5, frames=600):
    """Runs of six residues, the last of which has another chi1 in the last run."""
    rng = np.random.default_rng(seed)
    process = Process(6, slowest, rng, most_angles=1)
    processes = [process] * (count - 1) + [shifted(process, [5], 0.7)]
    return {name: own.run([frames], rng) for name, own in zip("abcd", processes, strict=False)}


def renamed(ensemble, old, new):
    return replace(ensemble, columns=tuple(name.replace(old, new) for name in ensemble.columns))


def test_planted_families_are_clustered_and_drawn():
    named, marks = planted(np.random.default_rng(0), residues=16, frames=800, slowest=2, angles=2)
    found = panel(named)
    assert is_right(found.linkage)
    assert found.pairs.columns.tolist() == ["first", "second", "separation", "q"]
    assert (found.pairs.q[found.pairs["first"].str[0] != found.pairs.second.str[0]] < 0.05).all()
    assert found.separation.equals(found.separation.T) and not np.diag(found.separation).any()
    best = np.argsort(-found.residues.b1.fillna(0).to_numpy())[:5]
    assert set(best) <= {*marks[0], *marks[1]}
    tree, heat = Figure().subplots(2)
    draw_dendrogram(tree, found), draw_variants(heat, found)
    leaves = [text.get_text() for text in tree.get_yticklabels()]
    assert [name[0] for name in leaves[::2]] == [name[0] for name in leaves[1::2]]
    assert [text.get_text() for text in heat.get_yticklabels()] == [a for a in leaves if a != "a1"]


def test_a_pair_is_judged_as_by_compare():
    named = runs(1)
    named["c"] = named["c"].cut(slice(400)).reweighted(np.linspace(1, 3, 400))
    found, pair = panel(named), rescca.compare(named["a"], named["c"])
    table = pair.residues.set_index("residue").loc[found.residues.index]
    assert found.overall[1] == pytest.approx(pair.summary["separation"], abs=0.01)
    np.testing.assert_allclose(found.residues.c, table.separation, atol=0.01)
    np.testing.assert_allclose(found.residue_q.c, table.q, rtol=0.05)
    assert (found.pairs.q < 0.05).tolist() == [False, True, True]


def test_runs_of_one_process_with_slow_residues_do_not_differ():
    found = [panel(runs(seed, 4, slowest=1000)).pairs for seed in range(3)]
    assert not any((own.q[own.second != "d"] < 0.05).any() for own in found)


def test_each_ensemble_is_featurised_once(monkeypatch):
    frames, fill = [], FeatureMap.fill
    monkeypatch.setattr(
        FeatureMap, "fill", lambda s, x, out: frames.append(len(x)) or fill(s, x, out)
    )
    panel(runs(0, 4))
    assert sum(frames) == 4 * 6 * 600


def test_a_mutation_in_one_variant_hides_nothing_in_the_others():
    named = runs(2)
    named["b"] = renamed(named["b"], "SER:6", "THR:6")
    found = panel(named)
    assert found.mutated == {"a": [], "b": ["A:SER:6"], "c": []}
    assert np.isnan(found.residues.b["A:SER:6"]) and found.residues.c["A:SER:6"] > 0.15
    assert (found.pairs.q < 0.05).tolist() == [False, True, False]


def test_numbering_mutants_and_frames_of_reference_are_matched():
    rng = np.random.default_rng(3)
    places = rng.normal(0, 8, (12, 3))

    def variant(names, first=1, away=0.0):
        xyz = places + rng.normal(0, 0.3, (300, 12, 3))
        xyz[:, 4] += away
        xyz = xyz @ Rotation.random(random_state=rng).as_matrix()
        values = np.dstack([rng.normal(60, 10, (300, 12)), xyz]).reshape(300, -1)
        labels = (f"A:{name}:{first + i}" for i, name in enumerate(names))
        return Dihedrals(values, [f"{a}:{x}" for a in labels for x in ("chi1", *"xyz")])

    mutant = [*NAMES[:4], "PHE", *NAMES[5:]]
    found = panel({"a": variant(NAMES), "b": variant(NAMES, 101), "c": variant(mutant, away=1.0)})
    assert found.separation.a.b < 0.02 and found.separation.b.c > 0.7
    assert found.residues.c.idxmax() == "A:LEU:5" and found.residues.c.nlargest(2).iloc[1] < 0.2


def test_without_shifts_nothing_is_tested_and_threads_change_nothing():
    named = runs(4)
    found = between_variants(named, Analysis(shifts=0), 2)
    assert found.pairs.q.isna().all()
    np.testing.assert_allclose(found.overall, panel(named).overall, atol=1e-5)


def test_what_is_no_panel_is_refused():
    named = runs(0)
    for given, message in [
        (list(named.values()), "this is a list"),
        ({"a": named["a"], "b": named["b"]}, "three or more"),
        (named | {"c": "c.xtc"}, "`c` is a str"),
        (named | {"c": named["c"].cut(slice(5))}, "needs 10 conformations"),
        (named | {"c": renamed(named["c"], "chi1", "phi")}, "no residue has the same angle"),
    ]:
        with pytest.raises(InputError, match=message):
            panel(given)


def test_a_residue_that_is_locked_in_another_well_is_named():
    named = runs(0)
    for well, own in zip((60, 60, 180), named.values(), strict=True):
        own.degrees[:, 0] = np.random.default_rng(well).normal(well, 10, own.n_frames)
    found = panel({Path(name): own for name, own in named.items()})
    label = found.residues.index[0]
    named_in_warning = any(f"unsupported: {label}" in text for text in found.warnings)
    assert found.residues.c[label] > 0.9 and named_in_warning == (found.residue_q.c[label] >= 0.05)

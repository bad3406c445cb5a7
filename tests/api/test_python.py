"""The Python interface, as a notebook uses it."""

import doctest
import subprocess
import sys

import matplotlib
import MDAnalysis
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rescca
from benchmarks.shared import ROOT
from rescca import InputError
from tests.molecules import TRP_CAGE, assert_angles, by_column, trp_cage
from tests.report import planted

matplotlib.use("Agg")
FILES = TRP_CAGE / "trp-cage.xtc", TRP_CAGE / "trp-cage.pdb"
FRAMES = {"stop": 2300, "stride": 100}
PUBLIC = [getattr(rescca, name) for name in rescca.__all__]


@pytest.fixture(scope="module")
def result():
    loaded = rescca.load(*FILES, frames={"stride": 5}, positions="ca")
    return rescca.analyze(loaded, sites={"cage": ["17-19"], "=NA": [3, 6]})


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_what_is_in_memory_gives_the_angles_and_labels_of_its_files():
    expected = rescca.load(*FILES, frames=FRAMES)
    universe = MDAnalysis.Universe(*FILES[::-1])
    universe.trajectory[7]
    table = pd.DataFrame(expected.degrees, columns=expected.columns)
    for found in (
        rescca.load(trp_cage()),
        rescca.load(universe, frames=FRAMES),
        rescca.load(table),
    ):
        assert_angles(found, by_column(expected))
    assert universe.trajectory.frame == 7
    part = rescca.load([universe.select_atoms("resid 3-6")] * 2, frames=FRAMES)
    assert (list(part.spans), part.replicas) == (list(expected.spans)[2:6], (23, 23))


def test_a_cut_keeps_each_frame_in_its_replica():
    both = rescca.load([trp_cage()[:10], trp_cage()[10:]], observables={"d": {"distance": [1, 20]}})
    mask = np.arange(23) % 3 == 0
    cut = both.cut(mask, ["A:TRP:6", "2-3"])
    assert (cut.replicas, list(cut.spans)) == ((4, 4), ["A:LEU:2", "A:TYR:3", "A:TRP:6"])
    assert_angles(cut, {c: v[mask] for c, v in by_column(both).items() if c in cut.columns})
    np.testing.assert_array_equal(cut.observables["d"], both.observables["d"][mask])


def assert_equal_results(found, expected):
    for name, value in vars(expected).items():
        if isinstance(value, pd.DataFrame) and len(value):
            pd.testing.assert_frame_equal(getattr(found, name), value, check_dtype=False, atol=1e-9)
    for name, table in expected.sites.items():
        pd.testing.assert_frame_equal(found.sites[name], table, check_dtype=False, atol=1e-9)
    for name in ("settings", "summary", "warnings", "site_members"):
        assert getattr(found, name) == getattr(expected, name)


def test_a_saved_result_reopens_equal_and_a_later_one_leaves_nothing_of_it(result, tmp_path):
    assert_equal_results(again := rescca.read_result(result.save(tmp_path)), result)
    assert again.plot_profile("cage").has_data()
    for call, message in [
        (lambda: again.plot_pair(3, 6), "no conformations"),
        (lambda: again.save(tmp_path), "poorer"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    hostile = rescca.analyze(planted.ensemble(planted.HOSTILE_CHAINS))
    assert_equal_results(again := rescca.read_result(hostile.save(tmp_path)), hostile)
    assert again.cross_correlation is None
    assert not list(tmp_path.glob("cross_correlation.*"))


def test_plots_hold_the_numbers_and_use_the_given_axes(result):
    axes, settings = Figure().subplots(1, 3), dict(matplotlib.rcParams)
    assert result.plot("cross_correlation", axes[0]) is axes[0]
    upper = np.triu_indices(len(result.direct), 1)
    np.testing.assert_allclose(
        axes[0].images[0].get_array()[upper], result.cross_correlation.to_numpy()[upper]
    )
    assert result.plot_pair(3, "A:TRP:6", axes[1]).collections[
        0
    ].get_array().sum() == pytest.approx(100)
    assert axes[1].get_xlabel().startswith("A:TYR:3")
    result.plot_profile("cage", "dependence", axes[2])
    assert axes[2].dataLim.y1 == pytest.approx(result.sites["cage"].dependence.max())
    assert dict(matplotlib.rcParams) == settings


def test_the_network_and_its_routes_are_those_of_the_pairs(result):
    graph, found = result.network(), result.pairs.query("direct_q < 0.05")
    assert {(a, b, w) for a, b, w in graph.edges(data="weight")} == set(
        found[["residue_a", "residue_b", "strength"]].itertuples(index=False, name=None)
    )
    route = result.pathways("=NA", "cage").iloc[0]
    assert route.start in result.site_members["=NA"] and route.end in result.site_members["cage"]


def test_a_notebook_gets_a_summary_whose_names_stay_text():
    hostile = rescca.analyze(planted.ensemble(planted.HOSTILE_CHAINS))
    for text in (hostile._repr_html_(), hostile.show()._repr_html_()):
        assert "<img" not in text and "&lt;" in text
    assert "directly coupled" in hostile._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: rescca.analyze(trp_cage()), r"`dihedrals` is a Trajectory.*\n.*rescca.load"),
        (lambda r: rescca.compare(r.dihedrals, r), "`second` is a Result"),
        (lambda r: rescca.compare(*[r.dihedrals] * 3), "rescca.panel"),
        (lambda r: r.report("a.html", studies=[r]), "`studies` holds a Result"),
        (lambda r: rescca.weigh(r), "`dihedrals` is a Result"),
        (lambda r: rescca.analyze(r.dihedrals, [1, 2]), "probabilities"),
        (lambda _: rescca.load(np.zeros((3, 3))), "`path_or_paths`"),
        (lambda _: rescca.load(trp_cage().atom_slice([4, 5])), "no amino acid"),
        (lambda _: rescca.read_result(ROOT), "no provenance.json"),
        (lambda r: r.plot("pairs"), "Choose from direct"),
        (lambda r: r.plot_pair(3, 99), "99 is no residue"),
        (lambda r: r.report("a.html", comparisons=[r]), "`comparisons`"),
        (
            lambda _: rescca.sample(FILES[1], protocol="clamp", backbone="flexible"),
            "fixed backbone",
        ),
    ],
)
def test_a_wrong_argument_is_named(result, call, message):
    with pytest.raises(InputError, match=message):
        call(result)


def test_importing_loads_no_numerical_library_and_lists_the_public_names():
    code = (
        "import rescca, sys; print('numpy' in sys.modules, set(rescca.__all__) <= set(dir(rescca)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True\n"


@pytest.mark.parametrize("public", PUBLIC, ids=rescca.__all__)
def test_a_public_name_is_documented_and_its_examples_run(public, home):
    pages = "".join(path.read_text("utf-8") for path in (ROOT / "docs/api").glob("*.md"))
    assert f"::: rescca.{public.__name__}\n" in pages
    assert public.__doc__
    names = {"rescca": rescca, "Path": type(home), "np": np}
    for example in doctest.DocTestFinder().find(public, globs=names):
        assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.slow
def test_the_tutorial_notebook_runs_in_a_kernel(home):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    (home / "docs").mkdir()
    nbclient.execute(notebook, cwd=home / "docs", timeout=300)
    kinds = [
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", [])
        for kind in out.get("data", {})
    ]
    assert kinds.count("image/png") >= 3 and kinds.count("text/html") >= 2
    assert rescca.read_result(home / "docs/results/cage").summary["conformations"] == 4999

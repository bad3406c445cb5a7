"""Sites, models, measurements and files of a scan, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import rescca
from rescca.cli import main
from rescca.protein.structure_files import read_structure
from tests.molecules import UBIQUITIN, Atom, changed, martini, moved, ubiquitin, write_pdb

PATCH = [8, 44, 68, 70]


def beside(number, name, atom="ZN", chain="A"):
    """An ion 3 Å out from a side chain's last atom."""
    first, *_, last = (np.array(own.xyz) for own in ubiquitin(number, number))
    place = last + 3 * (last - first) / np.linalg.norm(last - first)
    return Atom(atom, name, 100 + number, tuple(place), chain, record="HETATM")


@pytest.fixture(scope="module")
def plain():
    return rescca.scan(UBIQUITIN, PATCH)


@pytest.fixture(scope="module")
def complexed(tmp_path_factory):
    """Residues 62 to 76 as a chain of their own, with an ion on each chain."""
    chains = [*ubiquitin(1, 60), *changed(ubiquitin(62, 76), chain="B")]
    ions = [beside(24, "ZN", chain="B"), beside(74, "MG", "MG")]
    return write_pdb(tmp_path_factory.mktemp("complex") / "a.pdb", [*chains, *ions])


def test_the_partner_defines_the_site_and_leaves_while_a_cofactor_stays(complexed, tmp_path):
    found, others = rescca.scan(complexed, near="chain B"), [own.xyz for own in ubiquitin(62, 76)]
    touching = {
        own.number
        for own in ubiquitin(1, 60)
        if np.linalg.norm(np.subtract(others, own.xyz), axis=1).min() <= 4.5
    }
    assert [int(label.split(":")[2]) for label in found.site] == sorted(touching)
    assert found.cofactors == ["B:ZN:124"]
    alone = write_pdb(tmp_path / "a.pdb", [*ubiquitin(1, 60), beside(24, "ZN", chain="B")])
    pd.testing.assert_frame_equal(found.residues, rescca.scan(alone, sorted(touching)).residues)
    bare = rescca.scan(complexed, {"near": ["ZN"], "within": 8}, chain="A")
    assert (bare.partner, bare.cofactors) == (["B:ZN:124"], [])


def test_a_site_by_near_is_the_same_in_an_analysis(complexed):
    sampled = rescca.sample(complexed, conformations=30, drop=["chain B"])
    result = rescca.analyze(sampled, sites={"face": {"near": "chain B"}}, shifts=0)
    found = rescca.scan(sampled, near="chain B")
    assert result.site_members["face"] == [own for own in found.site if own in sampled.spans]


def test_a_piece_that_lies_apart_has_no_score_and_changes_no_strain(plain, tmp_path):
    apart = changed(moved(ubiquitin(1, 10), (80, 0, 0)), chain="B")
    found = rescca.scan(
        write_pdb(tmp_path / "a.pdb", [*ubiquitin(), *apart]), [f"A:{n}" for n in PATCH]
    )
    table, usual = (own.residues.set_index("residue") for own in (found, plain))
    assert table.index[table.score.isna()].str.startswith("B").sum() == 10
    np.testing.assert_allclose(table.strain[usual.index], usual.strain, rtol=1e-4)
    assert "B:MET:1" in found.warnings[0]


@pytest.mark.parametrize(
    ("atoms", "site", "message"),
    [
        (ubiquitin(), ["200-210"], "no residue matches 200-210"),
        (ubiquitin(), {"near": "GDP"}, "in `near`"),
        (ubiquitin(), {"near": "chain Z"}, "no chain Z"),
        (ubiquitin(), [10], "has no shape"),
        (ubiquitin(), ["1-74"], "only 2 residues"),
        (ubiquitin(), None, "is empty"),
        ([own for own in ubiquitin() if own.name == "CA"], PATCH, "all heavy atoms"),
        (martini(ubiquitin()), PATCH, "all heavy atoms"),
    ],
)
def test_what_cannot_be_scanned_is_refused(tmp_path, atoms, site, message):
    with pytest.raises(rescca.InputError, match=message):
        rescca.scan(write_pdb(tmp_path / "a.pdb", atoms), site)


def test_an_angle_table_and_a_few_models_are_refused(tmp_path):
    with pytest.raises(rescca.InputError, match="needs coordinates"):
        rescca.scan(rescca.Dihedrals([[60, 60], [180, 70]], ["A:SER:1:chi1", "A:SER:2:chi1"]), [1])
    models = (moved(ubiquitin(1, 20), (i, 0, 0)) for i in range(3))
    with pytest.raises(rescca.InputError, match="needs 40 conformations"):
        rescca.scan(rescca.load(write_pdb(tmp_path / "a.pdb", *models)), [3, 4])


def test_measurements_are_read_as_people_write_them(plain, tmp_path):
    effects = pd.Series([0.5, 1.5, 0.25, 2.0, 0.75], [3, 5, 12, 26, 33])
    texts = [
        "position;effect\n"
        + "".join(f"{n};{x:.2f}\n".replace(".", ",") for n, x in effects.items()),
        "mutant,ddG\nI3A,0\nI3V,1\nV5A,1.5\nT12G,0.25\nV26I,2\nK33E,0.75\nK33A,NA\n",
        "hgvs_pro,score\n_wt,9\np.Ile3Ala,.5\np.Val5Ala,1.5\np.Thr12Gly,.25\np.Thr12Ter,9\n"
        "p.Val26Ile,2\np.Lys33Glu,.75\n",
        "site,wildtype,mutant,x\n3,I,A,.5\n3,I,*,9\n5,V,A,1.5\n12,T,A,.25\n26,V,A,2\n33,K,A,.75\n",
    ]
    labels = ["A:ILE:3", "A:VAL:5", "A:THR:12", "A:VAL:26", "A:LYS:33"]
    rho = spearmanr(plain.residues.set_index("residue").score[labels], effects)[0]
    for given in (effects, *texts):
        if isinstance(given, str):
            (path := tmp_path / "dms.csv").write_text(given)
        found = rescca.scan(UBIQUITIN, PATCH, measured=path if isinstance(given, str) else given)
        assert found.residues.set_index("residue").measured.dropna()[labels].tolist() == list(
            effects
        )
        assert found.correlations.spearman[0] == pytest.approx(rho)
    for text, message in (
        ("residue,effect\nI4,1\nV6,2\nT13,3\n", "3 residues differ"),
        ("position,mutation,effect\n4,I4A,1\n6,V6A,2\n", "2 residues differ"),
        ("residue,a,b\n3,1,2\n5,2,3\n", "one of: a, b"),
        ("residue,effect\n3,\n5,\n", "effect is empty"),
    ):
        path.write_text(text)
        with pytest.raises(rescca.InputError, match=message):
            rescca.scan(UBIQUITIN, PATCH, measured=path)


def test_measurements_find_their_chain_and_their_insertion(tmp_path):
    first = changed(ubiquitin(1, 30), 4, number=3, insertion="A")
    second = changed(ubiquitin(31, 76), chain="B", number=lambda own: own.number - 14)
    table = pd.Series({"I3A": 1.0, "F3AG": 2.0, "V17A": 3.0, "I23A": 4.0, "V26A": 5.0})
    found = rescca.scan(write_pdb(tmp_path / "a.pdb", first + second), ["A:8-11"], measured=table)
    measured = found.residues.set_index("residue").measured.dropna().sort_values()
    assert list(measured.index) == ["A:ILE:3", "A:PHE:3A", "A:VAL:17", "A:ILE:23", "A:VAL:26"]


def test_the_command_writes_the_table_and_colours_the_structure_by_it(plain, tmp_path, capsys):
    assert main(["scan", str(UBIQUITIN), "--site", "8,44", "68", "70", "-o", str(tmp_path)]) == 0
    assert plain.residues.residue[0] in capsys.readouterr().out
    written = pd.read_csv(tmp_path / "scan/site.csv")
    np.testing.assert_allclose(written.score, plain.residues.score, atol=1e-8)
    lines = (tmp_path / "scan/site/scan.pdb").read_text().splitlines()
    shown = {int(x[22:26]): float(x[60:66]) for x in lines if x[12:16] == " CA "}
    numbers = written.residue.str.split(":").str[2].astype(int)
    np.testing.assert_allclose(numbers.map(shown), written.score, atol=0.006)
    assert read_structure(tmp_path / "scan/site/scan.cif").labels == plain.structure.labels


def test_init_offers_each_partner(complexed, tmp_path, capsys):
    assert main(["init", str(complexed), "-o", str(tmp_path / "a.yaml")]) == 0
    offered = [
        x.split("--")[-1] for x in capsys.readouterr().out.splitlines() if "rescca scan" in x
    ]
    assert offered == ["near 'chain B'", "near 'chain A'", "near ZN", "near MG", "site RESIDUES"]


def test_a_variant_is_scanned_with_its_mutation(plain):
    variant = rescca.scan(rescca.sample(UBIQUITIN, conformations=5, mutate=["L50A"]), PATCH)
    wild, mutant = (own.residues.set_index("residue").packing for own in (plain, variant))
    assert mutant["A:ALA:50"] < wild["A:LEU:50"]
    with pytest.raises(rescca.InputError, match="names a domain"):
        rescca.scan(UBIQUITIN, ["domain 1"])

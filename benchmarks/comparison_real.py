"""Comparisons of real ensembles, with their files in ``benchmarks/output/``.

python -m benchmarks.comparison_real
"""

from dataclasses import replace

from benchmarks.shared import OUTPUT, shared_data
from rescca import Dihedrals, compare, load
from rescca.api.ensembles import sample
from rescca.protein.distances import side_chain_distances
from rescca.report.files.comparison import comparison_summary, write_comparison


def report(first: Dihedrals, second: Dihedrals, names: tuple[str, str]) -> None:
    """Print the summary, and how near the differing residues lie to any unmatched ones."""
    result = compare(first, second)
    result = replace(result, names=names)
    write_comparison(result, names[1], OUTPUT)
    print(comparison_summary(result))
    print(f"  All residues together: accuracy {result.summary['accuracy']:.2f}")
    residues = result.residues.dropna(subset="separation")
    partner = [label for label in first.spans if label not in result.labels]
    if partner and first.structure is not None:
        distances = side_chain_distances(first.structure, [*partner, *residues.residue])
        residues = residues.assign(to_partner=distances[: len(partner), len(partner) :].min(axis=0))
        print(f"  Median distance to the partner: {residues.to_partner.median():.1f} Å")
    print(residues.head(8).drop(columns=["other_residue", "status", "angles"]).to_string())
    print(result.pairs.iloc[:5, :8].to_string(), end="\n\n", flush=True)


def main() -> None:
    """Two runs of one protein; a peptide removed; and the same ensemble sampled again."""
    reference = shared_data() / "reference"
    runs = [reference / "psi-domain-md" / f"psi_md_traj_{number}" for number in (1, 2)]
    first, second = (load(run.with_suffix(".xtc"), run.with_suffix(".gro")) for run in runs)
    report(first, second, ("psi-run-1", "psi-run-2"))

    def pdz3(seed: int, *drop: str) -> Dihedrals:
        return sample(reference / "pdz3" / "1be9.pdb", drop=drop, seed=seed)

    bound = pdz3(0)
    report(bound, pdz3(1, "chain B"), ("pdz3-bound", "pdz3-free"))
    report(bound, pdz3(1), ("pdz3-bound", "pdz3-again"))


if __name__ == "__main__":
    main()

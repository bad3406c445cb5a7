"""The size of the report at 1,000 residues, and how long a browser needs to make it usable.

The protein is 15 copies of ubiquitin, each sampled with its own seed. The linear kernel keeps the
analysis short; the page holds the same numbers for any kernel.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import rescca
from benchmarks.shared import ROOT
from rescca import Dihedrals
from rescca.api.ensembles import sample
from rescca.protein.structure import Structure
from tests.report.browser import launch

CHAINS = "ABCDEFGHIJKLMNO"
FRAMES = 1000
SPACING = 32.0
REPEATS = 5

# Functions, since the page's security policy forbids evaluating an expression again and again.
STRUCTURE_DRAWN = "() => document.getElementById('pair-structure').view.viewer !== undefined"
TABLE_FILTERED = "() => document.getElementById('pair-table').view.rows.length < 2000"
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def assembly(frames: int) -> Dihedrals:
    """The copies as the chains of one protein, on a grid."""
    path, settings = ROOT / "data/ubiquitin-1ubi/1ubi.pdb", {"conformations": frames, "chains": 1}
    copies = [sample(path, protocol="gibbs", seed=seed, **settings) for seed in range(len(CHAINS))]
    one, count = copies[0].structure, len(CHAINS)
    places = SPACING * np.array([(i % 5, i // 5, 0) for i in range(count)], np.float32)
    structure = Structure(
        tuple(replace(residue, chain=chain) for chain in CHAINS for residue in one.residues),
        one.parents * count,
        np.concatenate([one.atom_residue + i * len(one.residues) for i in range(count)]),
        np.tile(one.atom_names, count),
        np.tile(one.elements, count),
        np.concatenate([one.xyz[:1] + place for place in places], axis=1),
    )
    columns = tuple(chain + column[1:] for chain in CHAINS for column in copies[0].columns)
    return Dihedrals(np.hstack([copy.degrees for copy in copies]), columns, structure=structure)


def browser_seconds(path: Path) -> dict[str, tuple[float, float]]:
    """For each step after opening the file: the wall time, and the CPU time of all processes."""
    with sync_playwright() as playwright:
        browser = launch(playwright)
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        session = browser.new_browser_cdp_session()

        def clocks() -> np.ndarray:
            processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
            return np.array([time.perf_counter(), sum(process["cpuTime"] for process in processes)])

        def opening() -> None:
            page.goto(path.as_uri())
            page.wait_for_selector("body.ready", state="attached")

        def structure() -> None:
            page.evaluate("document.getElementById('pair-structure').scrollIntoView()")
            page.wait_for_function(STRUCTURE_DRAWN)
            # Other views that come on screen start a frame later, and are then resized.
            for _ in range(3):
                page.evaluate(NEXT_FRAME)

        def choosing(row: int = 3) -> None:
            page.evaluate(f"document.querySelectorAll('#pair-table tbody tr')[{row}].click()")

        def choosing_again() -> None:
            choosing(5)

        def searching() -> None:
            page.fill("[name=search]", "A:42")
            page.wait_for_function(TABLE_FILTERED)

        page.set_default_timeout(120_000)
        page.wait_for_timeout(2000)
        seconds = {}
        for step in (opening, structure, choosing, choosing_again, searching):
            start = clocks()
            step()
            page.evaluate(NEXT_FRAME)
            seconds[step.__name__] = tuple(clocks() - start)
        return seconds


def main(frames: int = FRAMES) -> None:
    """Print the figures, and leave the page in ``benchmarks/output``."""
    result = rescca.analyze(assembly(frames), kernel="linear")
    start = time.process_time()
    path = result.report(ROOT / "benchmarks" / "output" / "report_size.html")
    print(f"{len(result.direct):,} residues, {len(result.pairs):,} pairs")
    print(f"{path.stat().st_size / 1e6:.1f} MB, written in {time.process_time() - start:.1f} CPU s")
    runs = [browser_seconds(path) for _ in range(REPEATS)]
    for step in runs[0]:
        wall, cpu = np.median([run[step] for run in runs], axis=0)
        share = np.median([run[step][0] / run["opening"][0] for run in runs])
        print(f"{step}: {wall:.2f} s, {share:.2f} of opening, {cpu:.1f} CPU s; median of {REPEATS}")


if __name__ == "__main__":
    main()

import shutil

import pytest

from benchmarks.shared import ROOT
from rescca.pipeline.triggers import code_version

STAGES = ("ensemble", "sampling", "model", "files", "page")


@pytest.mark.parametrize(
    ("pattern", "affected"),
    [
        ("sampling/**/*.csv.gz", {"sampling", "files", "page"}),
        ("sampling/flexible/*.py", {"sampling"}),
        ("report/page/**/*.css", {"page"}),
        ("report/figures/*.py", {"files", "page"}),
        ("kernel/*.py", {"model", "files", "page"}),
        ("ensemble/*.py", set(STAGES)),
        ("cli/*.py", set()),
    ],
)
def test_a_changed_file_reruns_the_stages_that_use_it(tmp_path, pattern, affected):
    package = ROOT / "rescca"
    copy = shutil.copytree(package, tmp_path / "rescca", ignore=shutil.ignore_patterns("__pyc*"))
    with next(copy.glob(pattern)).open("ab") as file:
        file.write(b"\n")
    assert {s for s in STAGES if code_version(s, copy) != code_version(s, package)} == affected

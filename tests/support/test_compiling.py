"""Compiled code follows an update, and needs no folder to write to."""

import os
import shutil
import subprocess
import sys

import pytest

from benchmarks.shared import ROOT

HEAD = "from rescca.support import jit\n"
CALL = """
from rescca.outer import outer
print(outer(), sum(outer.stats.cache_hits.values()))
import sys
for name in [name for name in sys.modules if name.startswith("rescca")]:
    del sys.modules[name]
"""


@pytest.fixture
def package(tmp_path):
    """The lowest layer, with a compiled function that calls one in another file."""
    folder, caches = tmp_path / "rescca", shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "rescca/support", folder / "support", ignore=caches)
    (folder / "__init__.py").touch()
    (folder / "inner.py").write_text(f"{HEAD}@jit\ndef inner(): return 1\n")
    outer = "from rescca.inner import inner\n@jit\ndef outer(): return inner()"
    (folder / "outer.py").write_text(HEAD + outer)
    return folder


def values_and_hits(package, code, **variables):
    command, own = [sys.executable, "-B", "-c", code], {"NUMBA_CACHE_DIR": "", **variables}
    said = subprocess.check_output(command, cwd=package.parent, env=os.environ | own, text=True)
    return said.splitlines()


def test_the_cache_serves_until_any_file_changes(package):
    update = "print('@jit', 'def inner(): return 2', sep='\\n', file=open('rescca/inner.py', 'a'))"
    assert values_and_hits(package, CALL * 2 + update + CALL) == ["1 0", "1 1", "2 0"]


def test_no_folder_need_be_writable(package):
    (blocked := package / "__pycache__").touch()
    assert values_and_hits(package, CALL, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1 0"]

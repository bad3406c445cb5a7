"""The command that `rescca run` gives Snakemake, and what it says when that stops."""

import sys

import pytest

from rescca.cli import _parser, main
from rescca.cli import run as module
from rescca.project import read_project
from rescca.support import PROGRESS


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("A:SER:1:chi1,A:SER:2:chi1\n60,180\n")
    (tmp_path / "p.yaml").write_text("ensemble: a.csv")
    return tmp_path / "p.yaml"


@pytest.mark.parametrize(
    ("given", "adds"),
    [
        ("", True),
        ("-k", True),
        ("-j 1", False),
        ("--jobs=3", False),
        ("-e slurm", False),
        ("-j4 --cores 2", True),
    ],
)
def test_all_cores_are_asked_for_only_where_the_user_names_none(config, given, adds):
    arguments, others = _parser().parse_known_args(["run", str(config), *given.split()])
    assert ("--cores" in module._command(arguments, read_project([config]), others)) == adds


def test_a_second_run_leaves_the_first_one_s_log(config, tmp_path):
    log = tmp_path / "results/p/logs/snakemake.log"
    log.parent.mkdir(parents=True)
    log.write_text("first")
    (tmp_path / "results/.snakemake").mkdir()
    with module._occupying(tmp_path / "results"):
        assert main(["run", "p.yaml", "--cores", "1"]) == 1
    assert log.read_text() == "first"


def test_a_read_only_folder_is_named(config, tmp_path):
    log = tmp_path / "snakemake.log"
    log.write_text("Traceback\nPermissionError: [Errno 13] Permission denied: 'p/residues.csv'\n")
    message = module._failure(read_project([config]), tmp_path, 0, log)
    assert message.startswith(f"{tmp_path / 'p'}: this folder is read-only")


def test_one_of_each_is_singular(config, capsys):
    assert main(["dihedrals", "a.csv", "-o", "b.csv"]) == 0
    assert "1 conformation, 2 angles" in capsys.readouterr().out


def test_a_terminal_gets_one_live_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    script = f"print({PROGRESS!r} + 'first'); print('chatter'); print({PROGRESS!r} + 'second')"
    with (tmp_path / "mark").open("w") as mark:
        module._relay([sys.executable, "-c", script], tmp_path / "log", mark, False)
    assert capsys.readouterr().err.split("\r\033[K") == ["", "first", "second", ""]

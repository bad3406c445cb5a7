"""The ``rescca`` command."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rescca import __version__
from rescca.support import InputError, counted, listing


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _cores(text: str) -> str:
    return text if text == "all" else str(_positive(text))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rescca",
        description="Find which residues of a protein move together, and which do so directly.",
    )
    parser.add_argument("--version", action="version", version=f"rescca {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="look at your files and write a commented config")
    table = commands.add_parser("dihedrals", help="write the angles of an ensemble as a table")
    for command in (init, table):
        command.add_argument(
            "files",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="trajectories, structures or folders",
        )
        command.add_argument("--topology", type=Path, metavar="F", help="for a trajectory")
    init.add_argument("-o", "--output", type=Path, metavar="CONFIG", help="the config to write")
    table.add_argument("--angles", choices=("sidechain", "backbone", "all"), default="sidechain")
    table.add_argument(
        "-o", "--output", type=Path, metavar="TABLE", required=True, help="a .csv or .npz file"
    )

    scan = commands.add_parser("scan", help="rank the residues whose mutation should change a site")
    scan.add_argument("structure", type=Path, metavar="FILE", help="a .pdb or .cif file")
    several: Any = {"nargs": "+", "action": "extend"}
    scan.add_argument("--site", metavar="RESIDUES", help="such as 32-40 61", **several)
    scan.add_argument(
        "--near", metavar="PARTNER", help='"chain B", a ligand, or residues', **several
    )
    scan.add_argument("--within", metavar="Å", help="of the partner; default: 4.5")
    scan.add_argument("--chain", metavar="A", help="those to scan; default: all", **several)
    scan.add_argument("--measured", type=Path, metavar="TABLE", help="your effects by residue")
    scan.add_argument("--column", metavar="NAME", help="of that table")
    scan.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: results/FILE-scan")

    run = commands.add_parser(
        "run",
        help="analyse the proteins that the configs describe",
        epilog="Other arguments, after the configs, go to Snakemake: -n shows what would be done.",
        allow_abbrev=False,
    )
    run.add_argument("configs", nargs="+", type=Path, metavar="CONFIG")
    run.add_argument(
        "--out", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    run.add_argument("--cores", type=_cores, metavar="N", help="default: all")
    run.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm")
    run.add_argument(
        "--scatter-frames", type=_positive, metavar="N", help="frames per job; default: by size"
    )
    run.add_argument(
        "--report", type=Path, metavar="FILE", help="after a run, write Snakemake's own report"
    )
    return parser


def _write_dihedrals(arguments: argparse.Namespace) -> None:
    from rescca.extraction import load
    from rescca.tables import is_npz, write_table

    output = arguments.output
    if output.exists() and any(path.exists() and path.samefile(output) for path in arguments.files):
        raise InputError(output, "the table would replace its own input", "Name another with -o.")
    dihedrals = load(arguments.files, arguments.topology, arguments.angles)
    write_table(dihedrals, output)
    frames = counted(dihedrals.n_frames, "conformation")
    angles = counted(len(dihedrals.columns), "angle")
    print(f"{output}: {frames}, {angles} of {counted(len(dihedrals.spans), 'residue')}.")
    by_reason: dict[str, list[str]] = {}
    for label, reason in dihedrals.notes.items():
        by_reason.setdefault(reason, []).append(label)
    for reason, labels in by_reason.items():
        print(f"Left out, {reason}: {listing(labels)}")
    warnings = list(dihedrals.warnings)
    unsaid = {
        "where replicas end": dihedrals.replicas[1:],
        "which acids are protonated": dihedrals.protonated,
        "how the frames are weighted": dihedrals.weights,
    }
    if not is_npz(output) and (lost := [what for what, there in unsaid.items() if there]):
        warnings.append(f"A text table cannot say {' or '.join(lost)}. To analyse it, write .npz.")
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _scan(arguments: argparse.Namespace) -> None:
    from rescca.api import scan
    from rescca.formats import stem

    if not (arguments.site or arguments.near):
        remedy = 'Add --site 32-40, or --near "chain B". `rescca init` lists the partners.'
        raise InputError(arguments.structure, "no site is named", remedy)
    keywords = {
        key: own for key, own in vars(arguments).items() if key not in ("command", "output")
    }
    for key in ("site", "near", "chain"):
        words = re.sub(r"(?i)\bchain,", "chain ", ",".join(keywords[key] or ()))
        keywords[key] = [item for item in words.split(",") if item] or None
    found = scan(**keywords)
    folder = found.save(arguments.output or Path("results", f"{stem(arguments.structure)}-scan"))
    print(f"{found}\nResults: {folder / 'scan'}/ (start with site.html)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = _parser()
    arguments, others = parser.parse_known_args(argv)
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        if arguments.command == "run":
            from rescca.cli.run import run

            return run(arguments, others)
        if arguments.command == "init":
            from rescca.cli.init import write_config

            print(write_config(arguments.files, arguments.topology, arguments.output))
        else:
            (_scan if arguments.command == "scan" else _write_dihedrals)(arguments)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(
            f"Error: {error}\nCheck the path, its permissions and the free space.", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt:
        print("Interrupted. The same command carries on from here.", file=sys.stderr)
        return 130
    return 0

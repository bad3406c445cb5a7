"""The text of a config in, its keys and values out."""

import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from rescca.support import InputError

MAX_CONFIG_BYTES = 1_000_000
MAX_VALUES, MAX_DEPTH = 100_000, 20

_INIT = "`rescca init FILE...` writes a config for your files."


def read_yaml(path: Path) -> dict[str, Any]:
    """The config with every value as text, so that a protein called 1E10 is not made a number."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(path, "this is larger than a config may be (1 MB)", _INIT)
        # Text copied from a web page has no-break spaces, which YAML would read as letters.
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        with warnings.catch_warnings(action="ignore"):
            _check_size(text, path)
            config = YAML(typ="base", pure=True).load(text)
    except OSError as error:
        cause = f"the config cannot be read ({error.strerror})"
        raise InputError(path, cause, f"Check the path. {_INIT}") from error
    except MarkedYAMLError as error:
        problem = error.problem.partition(" with value")[0]
        raise InputError(
            path,
            f"line {error.problem_mark.line + 1} is not valid YAML: {problem}",
            "Check it and the line above. Write `key: value`, each key once, indent with spaces, "
            "start a title or a comment with #, and put single quotes around a glob.",
        ) from error
    except (YAMLError, TypeError, UnicodeError) as error:
        cause = "this is not YAML text in UTF-8"
        raise InputError(path, cause, f"Save the config as UTF-8. {_INIT}") from error
    if not isinstance(config, dict):
        raise InputError(path, "this holds no `key: value` lines, so it is not a config", _INIT)
    return config


def _check_size(text: str, path: Path) -> None:
    """Refuse what would be too large or too deep with its aliases written out, before it is."""
    count, opened = 0, list[tuple[str | None, int]]()
    sizes: dict[str | None, int] = {}
    for event in YAML(typ="base", pure=True).parse(text):
        if isinstance(event, events.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        elif isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, count))
            count, sizes[event.anchor] = count + 1, MAX_VALUES  # it has no end if it holds itself
        else:
            count += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        where = f"by line {event.start_mark.line + 1}"
        if len(opened) > MAX_DEPTH:
            cause = f"{where}, lists or blocks are nested deeper than the limit of {MAX_DEPTH}"
            raise InputError(path, cause, "Remove the extra brackets or indentation.")
        if count > MAX_VALUES:
            cause = f"{where}, there are more values than the limit of {MAX_VALUES:,}"
            remedy = "An alias (*name) counts as all that it repeats. Name many files with a glob."
            raise InputError(path, cause, remedy)

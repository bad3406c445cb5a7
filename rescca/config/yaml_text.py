"""The text of a config in, its keys and values out."""

import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from rescca.errors import InputError

MAX_CONFIG_BYTES = 1_000_000

_INIT = "`rescca init FILE...` writes a config for your files."


def read_yaml(path: Path) -> dict[str, Any]:
    """The config with every value as text, so that a protein called 1E10 is not made a number."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(path, "this is larger than a config may be (1 MB)", _INIT)
        # Text copied from a web page has no-break spaces, which YAML would read as letters.
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        with warnings.catch_warnings(action="ignore"):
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
    except (YAMLError, RecursionError, TypeError, UnicodeError) as error:
        cause = "this is not YAML text in UTF-8"
        raise InputError(path, cause, f"Save the config as UTF-8. {_INIT}") from error
    if not isinstance(config, dict):
        raise InputError(path, "this holds no `key: value` lines, so it is not a config", _INIT)
    return config

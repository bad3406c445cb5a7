"""The schema that follows from the settings, and its complaints in the user's terms."""

import math
import os
import re
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path, PurePath
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from jsonschema import Draft202012Validator, ValidationError

from rescca.settings.definitions import Analysis, Protein, Source
from rescca.support import InputError

Schema = dict[str, Any]

_UNSET = (None, "", "~", "null", "Null", "NULL")
# 12.000 is twelve thousand in much of Europe, and twelve elsewhere.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_LIMITS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_TYPES = {
    "array": "a list of at least one item",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a block of keys",
    "string": "text",
}


_PATH = {"format": "path", "maxLength": 4096, "pattern": r"^[^\x00]+$", "expected": "one path"}
_NAME = {"minLength": 1, "maxLength": 200, "expected": "named by 1 to 200 characters"}
_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", Path: "string"}


def schema_of(*records: Any) -> Schema:
    """A block with the keys of some dataclasses."""
    keys, required = {}, []
    for own in (own for record in records for own in fields(record) if own.metadata):
        name = own.metadata.get("name", own.name)
        keys[name] = _schema(own.type) | own.metadata
        if own.default is own.default_factory is MISSING:
            required.append(name)
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": keys, "required": required}


def _schema(kind: Any) -> Schema:
    """The JSON Schema of a type. `Annotated` adds rules, or gives the form that users write."""
    origin, parts = get_origin(kind), [own for own in get_args(kind) if own is not NoneType]
    if kind in list(_SCALARS):
        return {"type": _SCALARS[kind]} | (_PATH if kind is Path else {})
    if is_dataclass(kind):
        return schema_of(kind)
    if origin is Annotated:
        return _schema(parts[0]) | parts[1] if isinstance(parts[1], dict) else _schema(parts[1])
    if origin is Literal:
        return {"enum": parts} if parts[1:] else {"const": parts[0]}
    if origin is tuple:
        sizes = {"minItems": 1} if ... in parts else dict.fromkeys(("minItems", "maxItems"), 2)
        return {"type": "array", "items": _schema(parts[0])} | sizes
    if origin is dict:
        named = {"type": "object", "maxProperties": 100, "propertyNames": _NAME}
        return named | {"additionalProperties": _schema(parts[1])}
    options = list(map(_schema, parts))
    if options[1:] and options[1].get("type") == "object":
        expected = "one path or a condition" if Path in parts else f"{_TYPES['array']}, or a block"
        either = {"type": [options[0]["type"], "object"], "expected": expected}
        return options[0] | options[1] | either
    return {"anyOf": options} if options[1:] else options[0]


@cache
def protein_schema() -> Schema:
    """The schema of a per-protein config."""
    schema = schema_of(Source, Analysis, Protein)
    about = {"description": "Name the structure to sample from, or several of one protein."}
    schema["properties"]["structure"] = schema["properties"]["ensemble"] | about
    return schema


def checked(settings: Any, schema: Schema, source: Path | None) -> dict[str, Any]:
    """`settings` with the types of the dataclasses. Raises InputError at the first fault."""
    typed = _typed(settings, schema)
    errors = Draft202012Validator(schema).iter_errors(typed)
    error = min(errors, key=lambda error: len(error.path), default=None)
    if error is not None:
        raise InputError(source, *_explain(error, schema))
    return _settled(typed, schema, source.parent if source else Path.cwd())


def suggestion(word: str, known: Iterable[str]) -> str:
    """``Did you mean ...?`` and a space, or nothing where no known word is close."""
    spelling = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spelling, n=1, cutoff=0.7)
    return f"Did you mean `{spelling[close[0]]}`? " if close else ""


def _part(schema: Schema, key: str) -> Schema:
    """The schema of one key of a block; empty for a key that does not belong there."""
    return schema.get("properties", {}).get(key) or schema["additionalProperties"] or {}


def _typed(value: Any, schema: Schema) -> Any:
    """Convert what can be converted, and leave the rest for the validator to name."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    kind = schema.get("anyOf", [{}])[-1].get("type", schema.get("type"))
    if isinstance(kind, list):
        kind = "object" if isinstance(value, dict) else kind[0]
    if kind == "object" and value in _UNSET and not schema.get("required", True):
        return {}
    if kind == "object" and isinstance(value, dict):
        known = schema.get("properties", {})
        return {
            str(key): _typed(item, _part(schema, key))
            for key, item in value.items()
            if not (key in known and isinstance(item, str | None) and item in _UNSET)
        }
    if kind == "array" and not isinstance(value, dict):
        items = value if isinstance(value, list | tuple | range | set) else [value]
        return [_typed(item, schema["items"]) for item in items]
    if kind == "string" and (type(value) is int or isinstance(value, PurePath)):
        return str(value)
    if kind == "boolean" and isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    if kind == "integer" and _THOUSANDS.fullmatch(value if isinstance(value, str) else ""):
        return value
    if kind in ("integer", "number") and type(value) in (str, int, float):
        with suppress(ValueError, OverflowError):
            number = float(value)
            if not math.isfinite(number):
                return str(value)
            return int(number) if kind == "integer" and number.is_integer() else number
    return value


def _settled(value: Any, schema: Schema, folder: Path) -> Any:
    """A valid value with what JSON cannot hold: absolute paths, and tuples for lists."""
    if isinstance(value, dict):
        return {key: _settled(item, _part(schema, key), folder) for key, item in value.items()}
    if isinstance(value, list):
        return tuple(_settled(item, schema["items"], folder) for item in value)
    if schema.get("format") == "path":
        return Path(os.path.normpath(folder / os.path.expanduser(value)))  # noqa: PTH111
    return value


def _explain(error: ValidationError, root: Schema) -> tuple[str, str]:
    """The cause and the remedy of a validation error."""
    keys = [key for key in error.path if isinstance(key, str)]
    block, remedy = root, ""
    for key in keys:
        block = _part(block, key)
        remedy = block.get("description", remedy)
    name, value = ".".join(keys), error.instance
    if error.validator == "additionalProperties":
        known = block["properties"]
        key = next(key for key in value if key not in known)
        hint = _home(key, root) or suggestion(key, known)
        cause = f"unknown key {reprlib.repr(key)}" + (f" under `{name}`" if name else "")
        return cause, f"{hint}The keys here are {', '.join(known)}."
    if error.validator == "required":
        key = next(key for key in block["required"] if key not in value)
        return f"`{name}` lacks `{key}`", remedy
    if error.validator in ("maxProperties", "maxLength"):
        what = "characters" if isinstance(value, str) else "entries"
        cause = f"`{name}` has {len(value):,} {what}, and the limit is {error.validator_value:,}"
        return cause, "Shorten it."
    hint = suggestion(str(value), error.schema.get("enum", ()))
    if error.schema.get("type") == "integer" and _THOUSANDS.fullmatch(str(value)):
        hint = "Write it in digits alone, with no mark between the thousands. "
    cause = f"`{name}` is {reprlib.repr(value)}, but must be {_expected(error.schema)}"
    return cause, hint + remedy


def _home(key: str, root: Schema) -> str:
    """Where a misplaced key belongs, as a sentence and a space, or nothing."""
    if key in root["properties"]:
        return "It belongs at the top level, without indentation. "
    homes = [name for name, part in root["properties"].items() if key in part.get("properties", ())]
    return f"It belongs under `{'` or `'.join(homes)}`, indented. " if homes else ""


def _expected(schema: Schema) -> str:
    """What `schema` accepts, in words."""
    if "expected" in schema:
        return schema["expected"]
    if "anyOf" in schema:
        return " or ".join(map(_expected, schema["anyOf"]))
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return "one of " + ", ".join(schema["enum"])
    limits = [f"{words} {schema[key]:,}" for key, words in _LIMITS.items() if key in schema]
    return _TYPES[schema["type"]] + (f" that is {' and '.join(limits)}" if limits else "")

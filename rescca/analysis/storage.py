"""A `Result` as one ``.npz`` file, for the workflow's later stages."""

from pathlib import Path

import numpy as np
import pandas as pd

from rescca.analysis.result import Result
from rescca.analysis.scores.solving import SCORES
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.model import Model

_FACTS = ("settings", "summary", "warnings", "site_members")


def store_result(result: Result, path: str | Path) -> None:
    """Write every table, column by column, and the facts."""
    tables = {name: t for name, t in vars(result).items() if isinstance(t, pd.DataFrame)}
    tables |= {f"site{i}-": table for i, table in enumerate(result.sites.values())}
    arrays, types = {}, {}
    for name, table in tables.items():
        types[name] = [[column, str(dtype)] for column, dtype in table.dtypes.items()]
        for index, (_, column) in enumerate(table.items()):
            if pd.api.types.is_numeric_dtype(column):
                arrays[f"{name}{index}"] = column.to_numpy(float, na_value=np.nan)
            else:
                arrays[f"{name}{index}"], words = pd.factorize(column, use_na_sentinel=False)
                arrays[f"{name}{index}-words"] = words.to_numpy(str)
    facts = {name: getattr(result, name) for name in _FACTS}
    write_archive(path, facts | {"types": types}, arrays)


def open_result(path: str | Path, dihedrals: Dihedrals, p: Array, model: Model) -> Result:
    """Read what `store_result` wrote."""
    facts, arrays = read_archive(path)

    def column(key: str, dtype: str) -> pd.Series:
        words = arrays.get(f"{key}-words")
        values = arrays[key] if words is None else words.astype(object)[arrays[key]]
        return pd.Series(values).astype(dtype)

    tables = {
        name: pd.DataFrame({c: column(f"{name}{i}", dtype) for i, (c, dtype) in enumerate(types)})
        for name, types in facts.pop("types").items()
    }
    for name in tables.keys() & {*SCORES, "cross_correlation"}:
        tables[name].index = tables[name].columns
    sites = {name: tables.pop(f"site{i}-") for i, name in enumerate(facts.get("site_members", ()))}
    return Result(**tables, **facts, sites=sites, dihedrals=dihedrals, probabilities=p, model=model)

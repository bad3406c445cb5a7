import pytest

from rescca.series.columns import read_column
from rescca.settings.definitions import Column
from tests.series.frames import ensemble


@pytest.fixture
def read(tmp_path):
    def read(texts, *origins, role="energy", **settings):
        texts = [texts] if isinstance(texts, str) else texts
        files = tuple(tmp_path / f"table{i}" for i in range(len(texts)))
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text.encode())
        return read_column(Column(files, **settings), ensemble(*origins), role)

    return read

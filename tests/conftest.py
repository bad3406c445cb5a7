import pytest

from benchmarks.shared import ABSENT, REFERENCE_DATA, ROOT


@pytest.fixture(scope="session")
def shared():
    if not REFERENCE_DATA.is_dir():
        pytest.skip(ABSENT)
    return REFERENCE_DATA


@pytest.fixture(scope="session")
def data():
    return ROOT / "data"

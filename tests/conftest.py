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


def pytest_collection_modifyitems(items):
    """Long files first, so that no process is left alone with one at the end."""
    first = ("workflow", "compatibility", "page", "api", "significance")
    items.sort(key=lambda item: item.path.parent.name not in first)

import pytest

import rescca
from tests.report import planted


@pytest.fixture(scope="session")
def result():
    return rescca.analyze(planted.ensemble())


@pytest.fixture(scope="session")
def hostile():
    return rescca.analyze(planted.ensemble(planted.HOSTILE_CHAINS))


@pytest.fixture(scope="session")
def untested():
    return rescca.analyze(planted.ensemble(), shifts=0)

import pytest

from rescca.protein.structure_files import read_structure


@pytest.fixture(scope="module")
def crystal(data):
    return read_structure(data / "ubiquitin-1ubi/1ubi.pdb")

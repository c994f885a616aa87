import pytest

from tests.station.rig import Rig, files


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path / "station")


@pytest.fixture(scope="session")
def one_shot(tmp_path_factory):
    """The products of three hours, made in one go."""
    reference = Rig(tmp_path_factory.mktemp("one_shot")).put(files(3))
    reference.settle()
    return reference.products

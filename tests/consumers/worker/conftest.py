import pytest

from .rig import Rig


@pytest.fixture
def rig(broker, client, tmp_path):
    rig = Rig(broker, client, tmp_path)
    yield rig
    rig.close()

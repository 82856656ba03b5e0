import pytest

pytest.register_assert_rewrite("rig")

from rig import Mcp, Server, scratch_machine  # noqa: E402, F401


@pytest.fixture
def server(machine):
    return Server(machine)


@pytest.fixture
def mcp(machine):
    return Mcp(machine)

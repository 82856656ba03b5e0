import pytest

pytest.register_assert_rewrite("rig")

from rig import Machine, Mcp, Server  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.stop()


@pytest.fixture
def server(machine):
    return Server(machine)


@pytest.fixture
def mcp(machine):
    return Mcp(machine)

import pytest

pytest.register_assert_rewrite("rig", "web_rig", "forwarder")

from forwarder import Nginx  # noqa: E402
from rig import Machine  # noqa: E402
from web_rig import WebServer  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.stop()


@pytest.fixture
def server(machine):
    return WebServer(machine)


@pytest.fixture
def proxy(request, machine, server):
    """nginx with HTTPS in front of `server`. An indirect parameter is a prefix, as "/agents"."""
    nginx = Nginx(machine, server, getattr(request, "param", ""))
    yield nginx
    nginx.stop()

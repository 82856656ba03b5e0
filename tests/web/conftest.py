import pytest

pytest.register_assert_rewrite("rig", "web_rig", "forwarder", "contract", "signer", "scenes")

from forwarder import Nginx  # noqa: E402
from programs import faketime_variables  # noqa: E402
from rig import scratch_machine  # noqa: E402, F401
from scenes import Clock, Remote  # noqa: E402
from signer import enrol  # noqa: E402
from web_rig import WebServer  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` does not ask for faketime."""
    for item in items:
        if "libfaketime" in item.fixturenames:
            item.add_marker(pytest.mark.full)


@pytest.fixture
def server(machine):
    return WebServer(machine)


@pytest.fixture
def proxy(request, machine, server):
    """nginx with HTTPS in front of `server`. An indirect parameter is a prefix, as "/agents"."""
    nginx = Nginx(machine, server, getattr(request, "param", ""))
    yield nginx
    nginx.stop()


@pytest.fixture
def lamp(server):
    """A device that may read and mark as seen."""
    return enrol(server)


@pytest.fixture
def remote(tmp_path, machine):
    remote = Remote(tmp_path / "build", machine)
    yield remote
    remote.stop()


@pytest.fixture(scope="session")
def libfaketime():
    with faketime_variables("-m") as variables:
        yield variables


@pytest.fixture
def clock(machine, libfaketime):
    """A frozen clock. Ask for it before `server`."""
    assert not any(process.poll() is None for process in machine.started)
    return Clock(machine, libfaketime)

"""One store under several boots and machines, as with a shared home or a container."""

import shutil
import subprocess
import warnings

import pytest
from world import NEED, Driver, body

# Runs a command under the boot id, host name and machine id that come first.
ON_A_MACHINE = [
    *["unshare", "--map-root-user", "--mount", "--uts", "sh", "-ec"],
    """mount -t tmpfs tmpfs /etc
    echo "$0" >/etc/boot_id
    mount --bind /etc/boot_id /proc/sys/kernel/random/boot_id
    hostname "$1"
    echo "$2" >/etc/machine-id
    shift 2
    exec "$@" """,
]
HERE = {"boot": "11111111-2222-4333-8444-555555555555", "host": "oak", "machine": "a" * 32}
OTHER_BOOT = "66666666-7777-4888-8999-000000000000"


@pytest.fixture(scope="module", autouse=True)
def namespaces():
    probe = [*ON_A_MACHINE, *HERE.values(), "true"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        reason = "no namespaces can be made here: other boots and machines go untested"
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)


def table_on(world, **differences):
    machine = {**HERE, **differences}.values()
    table = world.start(*ON_A_MACHINE, *machine, *world.drivers["c"], kind=Driver)
    table.call(*world.opening())
    return table


@pytest.fixture
def here(world):
    table = table_on(world)
    table.call("report", body("waiting", needs_you=[NEED]), "a", table.pid)
    assert table.entries()["a"]["process"] == "alive"
    return table


@pytest.mark.parametrize("other", [{"host": "elm"}, {"machine": "b" * 32}], ids=["host", "machine"])
def test_another_machines_sessions_are_unknown_and_kept(world, here, other):
    there = table_on(world, boot=OTHER_BOOT, **other)
    there.call("report", body(), "b", there.pid)
    for table, expected in [(there, ["unknown", "alive"]), (here, ["alive", "unknown"])] * 2:
        table.call("sweep")
        entries = table.entries()
        assert [entries[name]["process"] for name in "ab"] == expected
        assert entries["a"]["record"]["needs_you"] == [NEED]


def test_a_reboot_ends_the_sessions_of_the_boot_before(world, here):
    assert table_on(world, boot=OTHER_BOOT).entries() == {}
    assert world.sql("SELECT cause FROM journal WHERE event = 'session.ended'") == [
        ("process_exit",)
    ]

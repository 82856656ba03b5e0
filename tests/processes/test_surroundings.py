"""A full disk, a read-only folder, and no home."""

import itertools
import os
import resource
import shutil
import subprocess
import time
import warnings
from pathlib import Path

import pytest
from world import COMMAND, Driver, body, failed, numbered

NOBODY = 65534
# Runs a command with a tiny disk, which only it can see, at the folder that comes first.
ON_A_TINY_DISK = [
    *["unshare", "--map-root-user", "--mount", "sh", "-c"],
    'mount -t tmpfs -o size=1m,mode=700 tmpfs "$0" && exec "$@"',
]


def size_limit(world, language):
    table = world.table(language)

    def limit(size):
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.prlimit(table.pid, resource.RLIMIT_FSIZE, (size or hard, hard))

    limit(128 << 10)
    return table, lambda: limit(None)


def tiny_disk(world, language):
    world.store.mkdir()
    table = world.start(*ON_A_TINY_DISK, world.store, *world.drivers[language], kind=Driver)
    table.call(*world.opening())
    ballast = Path(f"/proc/{table.pid}/root{world.store}/ballast")
    ballast.write_bytes(bytes(800 << 10))
    return table, ballast.unlink


def can_mount():
    probe = [*ON_A_TINY_DISK, Path(__file__).parent, "true"]
    if shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0:
        return True
    warnings.warn("no tmpfs can be mounted here: a size limit stands for a full disk", stacklevel=1)
    return False


# A size limit works everywhere. Where the system lets a process have a disk, a real one fills too.
@pytest.mark.parametrize("shortage", [size_limit, tiny_disk] if can_mount() else [size_limit])
def test_a_full_disk_is_an_error_and_not_damage(world, language, shortage):
    table, relieve = shortage(world, language)
    for accepted in itertools.count():
        assert accepted < 1000
        table.send("report", body(), accepted)
        if failed(answer := table.answer()):
            break
    error = answer["error"]
    assert error["code"] == "store_unavailable"
    assert str(world.store) in error["message"] and "space" in error["message"]
    assert len(table.entries()) == accepted > 0

    relieve()
    assert table.call("report", body(), accepted)["created"]
    assert len(table.entries()) == accepted + 1
    assert table.warnings() == {}


@pytest.fixture
def user(world):
    """Root can write anywhere, so it hands the home to a plain user."""
    uid = os.getuid() or NOBODY
    os.chown(world.home, uid, -1)
    return uid


def as_user(world, language, user):
    driver = world.driver(language)
    driver.call("setuid", user)
    return driver


def assert_names_the_fix(world, message):
    assert str(world.store) in message and "writable" in message


@pytest.mark.parametrize("files_too", [False, True], ids=["folder", "folder and files"])
def test_a_read_only_store_can_be_read_and_says_how_to_write(world, language, user, files_too):
    writer = as_user(world, "c", user)
    writer.call("at", int(time.time() * 1000) - 100_000)
    writer.call(*world.opening("clock"))
    writer.call("report", body(), "old")
    writer.finish()
    before = {file: file.read_bytes() for file in world.store.iterdir()}
    for file in before if files_too else []:
        file.chmod(0o400)
    world.store.chmod(0o500)

    table = as_user(world, language, user)
    table.call(*world.opening())
    # The deadline that nobody can write down is applied to the view.
    assert table.entries()["old"]["record"]["stale"]
    assert "read_only" in table.warnings()
    table.call("watch")
    assert table.change()["data"]["sessions"][0]["stale"]
    error = table.error("report", body(), "new")
    assert error["code"] == "store_unavailable"
    assert_names_the_fix(world, error["message"])

    command = {"program": shutil.copy(COMMAND, world.home), "user": user}
    assert world.command("ls", **command).returncode == 0
    refused = world.command("report", "--status", "idle", **command)
    assert refused.returncode == 1
    assert_names_the_fix(world, refused.stderr)
    assert {file: file.read_bytes() for file in world.store.iterdir()} == before
    assert not (world.home / ".arcane").exists()

    for file in [world.store, *before]:
        file.chmod(0o700)
    assert table.call("report", body(), "new")["created"]


@pytest.mark.parametrize("file_mode", [0o600, 0o400], ids=["folder", "folder and files"])
def test_a_read_only_store_with_a_dead_writers_transaction_says_so(world, user, file_mode):
    writer = as_user(world, "c", user)
    writer.call(*world.opening())
    writer.flood(numbered("a", itertools.count()))
    writer.result()
    world.stop_inside_a_write(writer)
    writer.kill()
    files = list(world.store.iterdir())
    for file in files:
        file.chmod(file_mode)
    world.store.chmod(0o500)

    table = as_user(world, "c", user)
    error = table.error(*world.opening())
    assert error["code"] == "store_unavailable"
    assert_names_the_fix(world, error["message"])

    for file in [world.store, *files]:
        file.chmod(0o700)
    table.call(*world.opening())
    assert table.entries().keys() == {"a"}


def test_a_store_that_cannot_be_created_says_so(world, language, user):
    table = as_user(world, language, user)
    world.home.chmod(0o500)
    error = table.error(*world.opening())
    assert error["code"] == "store_unavailable"
    assert_names_the_fix(world, error["message"])


def test_without_a_home_there_is_no_silent_second_store(world, language):
    del world.env["HOME"]
    named = world.driver(language)
    del world.env["ARCANE_PRESENCE_STORE"]
    error = world.driver(language).error("open")
    assert error["code"] == "store_unavailable"
    assert all(part in error["message"] for part in [".arcane/presence", "HOME", "PRESENCE_STORE"])
    refused = world.command("report", "--status", "idle")
    assert refused.returncode == 1 and error["message"] in refused.stderr
    assert list(world.home.iterdir()) == []

    named.call("open")
    assert named.call("status")["store"]["folder"] == str(world.store)

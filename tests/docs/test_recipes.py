"""The recipes work as the page says. The orchestrator has its tests beside the binding's."""

import json
import os
import shutil
import subprocess
import sys
import time
import warnings

import pytest
from docs_support import ROOT, blocks, examples, run
from presence import Presence

PAGE = "docs/recipes.md"
(SUPERVISE, _), (FAKE_TIMERS, PRINTED) = examples(PAGE, "python")


def test_the_orchestrator_is_the_examples():
    assert SUPERVISE in (ROOT / "examples/orchestrator/orchestrate.py").read_text("utf-8")


def test_fake_timers_in_python(tmp_path):
    assert run(tmp_path, sys.executable, "-c", FAKE_TIMERS) == (PRINTED, False)


def test_fake_timers_in_node(tmp_path):
    [source] = blocks(PAGE, "js")
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/arcane-presence").symlink_to(ROOT)
    (tmp_path / "main.mjs").write_text(source, "utf-8")
    assert "# pass 1\n" in run(tmp_path, "node", "--test-reporter=tap", "main.mjs")[0]


# Its own processes, mounts and host name, under our uid.
CONTAINER = ["unshare", "--map-root-user", "--mount", "--uts", "--pid", "--kill-child"]
MOUNT = 'mount -t proc proc /proc; hostname box; mount --bind "$0" "$1"; shift; exec "$@"'
# Each line of its input takes it one step further.
INSIDE = """
import subprocess
from presence import Presence

table = Presence.open()
agent = subprocess.Popen(["sleep", "600"])
print(*(it["process"] for it in table.entries()), flush=True)
table.session(name="killed", pid=agent.pid, status="waiting", needs=["Approve"])
table.session(name="left", status="idle")
print(flush=True)
input()
agent.kill(), agent.wait()
print(flush=True)
input()
table.entries()
"""


@pytest.fixture
def namespaces():
    probe = [*CONTAINER, "sh", "-ec", MOUNT, "/tmp", "/tmp", "true"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        reason = "no namespaces can be made here: the dev container recipe goes untested"
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)


def test_a_dev_container(tmp_path, namespaces):
    [prepare], [settings] = blocks(PAGE, "sh"), map(json.loads, blocks(PAGE, "json"))
    run(tmp_path, "sh", "-ec", prepare)
    [mount], root = settings["mounts"], tmp_path / "container"
    source = mount["source"].replace("${localEnv:HOME}", str(tmp_path))
    os.makedirs(target := f"{root}{mount['target']}")
    variables = {name: f"{root}{path}" for name, path in settings["containerEnv"].items()}

    def shown(table, field):
        return {entry["name"]: entry[field] for entry in table.board()}

    ahead = 0
    table = Presence.open(store=source, clock=lambda: time.time() * 1000 + ahead)
    me = table.session(name="host")
    with subprocess.Popen(
        [*CONTAINER, "sh", "-ec", MOUNT, source, target, sys.executable, "-c", INSIDE],
        env={"HOME": str(root), "PATH": os.environ["PATH"], **variables},
        cwd=root,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as container:
        assert table.wait("needs_you", timeout=60)["needs_you"][0]["action"] == "Approve"
        assert [container.stdout.readline() for _ in range(2)] == ["unknown\n", "\n"]
        assert shown(table, "process") == {"host": "alive", "killed": "unknown", "left": "unknown"}
        me.end()

        ahead = 91_000
        assert shown(table, "display_status") == {"killed": "unknown", "left": "unknown"}
        print(file=container.stdin, flush=True)
        container.stdout.readline()
        assert shown(table, "attention") == {"killed": "needs_you", "left": None}
        container.communicate("\n", timeout=60)
    assert container.returncode == 0
    assert shown(table, "outcome") == {"killed": "lost", "left": None}
    [pruned] = table.prune(stale_for_ms=0, apply=True)["sessions"]
    assert (pruned["record"]["status"], pruned["outcome"]) == ("idle", "ended")

"""The manifest is true: of every surface's names, and of its schemas and examples."""

import asyncio
import contextlib
import fcntl
import json
import os
import queue
import re
import select
import shlex
import shutil
import struct
import subprocess
import sys
import termios
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import presence
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from surfaces import BINARY, ROOT, SURFACES, run

PATIENCE = 120  # Seconds. Only a failing test waits this long.
MANIFEST = json.loads((ROOT / "schemas/manifest.json").read_bytes())
SCHEMAS = {path.name: json.loads(path.read_bytes()) for path in ROOT.glob("schemas/*.schema.json")}
REGISTRY = Registry().with_resources(
    (name, Resource.from_contents(schema)) for name, schema in SCHEMAS.items()
)
every_operation = pytest.mark.parametrize(
    "operation", MANIFEST["operations"], ids=lambda operation: operation["name"]
)


def check(document, reference):
    Draft202012Validator({"$ref": reference}, registry=REGISTRY).validate(document)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in set(os.environ) - {"PATH", "CC"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}")
    run("git", "init", "--quiet", "--initial-branch=main", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")


def test_the_manifest_and_every_schema_are_well_formed():
    for schema in SCHEMAS.values():
        Draft202012Validator.check_schema(schema)
    check(MANIFEST, "manifest.schema.json")
    names = [operation["name"] for operation in MANIFEST["operations"]]
    assert len(set(names)) == len(names)


def test_the_versions_are_the_librarys():
    with presence.Presence() as table:
        contract = table.health()["contract"]
    assert MANIFEST["contract"] == contract
    assert MANIFEST["supported_majors"] == [int(contract.removeprefix("v"))]
    assert MANIFEST["dialects"] == SCHEMAS["status.schema.json"]["properties"]["dialect"]["enum"]


def test_the_command_prints_it():
    assert json.loads(run(BINARY, "manifest")) == MANIFEST


@pytest.mark.parametrize("surface", SURFACES)
def test_a_surface_offers_exactly_what_is_listed(surface):
    listed = {name for it in MANIFEST["operations"] for name in it["names"][surface] or []}
    others = set(MANIFEST["other_names"].get(surface, []))
    assert not listed & others
    assert SURFACES[surface]() == listed | others


@every_operation
def test_an_example_has_the_documents_that_its_schemas_describe(operation):
    for side in ("input", "output"):
        reference = operation["schemas"][side]
        assert (side in operation["example"]) == (reference is not None)
        if reference:
            check(operation["example"][side], reference)


@contextlib.contextmanager
def scene(example):
    """A table with one session, and the names that the manifest promises to an example."""
    with presence.Presence.open() as table, table.watch() as watcher:
        report = next(it for it in MANIFEST["operations"] if it["name"] == "report")
        ref = table.report(report["example"]["input"])["record"]["session"]
        yield SimpleNamespace(table=table, watcher=watcher, ref=ref, body=example.get("input"))


def evaluate(example, at, stdin=""):
    if "command" in example:
        return run("bash", "-euo", "pipefail", "-c", example["command"], input=stdin)
    return eval(example["python"], {"asyncio": asyncio, **vars(presence), **vars(at)})


def result_of(example):
    with scene(example) as at:
        return evaluate(example, at)


# The examples of a fleet need a server, so tests/fleet runs them.
@pytest.mark.parametrize(
    "operation",
    [it for it in MANIFEST["operations"] if not it["name"].startswith("fleet.")],
    ids=lambda operation: operation["name"],
)
def test_an_example_does_what_is_described(operation):
    example, reference = operation["example"], operation["schemas"]["output"]
    if reference:
        result = result_of(example)
        check(json.loads(result) if "command" in example else result, reference)
    else:
        effect = getattr(Effects, operation["name"].replace(".", "_"))
        with scene(example) as at:
            effect(example, at)


def is_closed(call):
    with pytest.raises(presence.PresenceError) as caught:
        call()
    return caught.value.code == "closed"


def made_by(example, at):
    """The handle that the example makes and closes, left open."""
    assert evaluate(example, at) is None
    return evaluate({"python": example["python"].removesuffix(".close()")}, at)


@contextlib.contextmanager
def running(example, **streams):
    with subprocess.Popen(shlex.split(example["command"]), **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, pattern):
    text = b""
    while not (found := re.search(pattern, text)):
        assert select.select([stream], [], [], PATIENCE)[0], text
        text += (more := os.read(stream.fileno(), 4096))
        assert more, text
    return found


class Effects:
    """What an example must do, for each operation that has no output schema."""

    def new(example, at):
        with made_by(example, at) as table:
            assert table.status()["store"] is None and table.entries() == []

    def open(example, at):
        with made_by(example, at) as table:
            assert "required_actions" in table.get(at.ref)

    def close(example, at):
        evaluate(example, at)
        assert is_closed(at.table.entries)

    def cursor(example, at):
        with at.table.watch(evaluate(example, at)) as watcher:
            assert watcher.poll() is None
            at.table.end_session(session=at.ref)
            assert watcher.poll()["event"] == "session.ended"

    def watcher_close(example, at):
        evaluate(example, at)
        assert is_closed(at.watcher.poll)

    def alerts_close(example, at):
        alerts = made_by(example, at)
        assert alerts.poll() is None
        alerts.close()
        assert is_closed(alerts.poll)

    def mark_seen(example, at):
        at.table.end_session(session=at.ref, outcome="failed")
        assert at.table.board() != []
        evaluate(example, at)
        assert at.table.board() == []

    def rename(example, at):
        evaluate(example, at)
        assert at.table.board()[0]["name"] in example["python"]

    def watch_entries(example, at):
        with running(example, stdout=subprocess.PIPE) as watch:
            read_until(watch.stdout, rb'"board".*\n')
            at.table.end_session(session=at.ref)
            read_until(watch.stdout, rf'"removed":\["{at.ref}"\]'.encode())

    def jump(example, at):
        # The session has no terminal, so the command says where it works.
        done = subprocess.run(shlex.split(example["command"]), capture_output=True, text=True)
        assert at.table.get(at.ref)["checkout"]["path"] in done.stdout + done.stderr

    def run(example, at):
        evaluate(example, at)
        [job] = at.table.history()
        assert job["outcome"] == "ok" and job["name"] in example["command"]

    def subscribe(example, at):
        assert evaluate(example, at) is None
        # The example unsubscribes at once, so this one stays until it has heard something.
        heard = queue.SimpleQueue()
        at.print = heard.put
        unsubscribe = evaluate({"python": example["python"].removesuffix("()")}, at)
        at.table.end_session(session=at.ref)
        assert at.ref in str(heard.get(timeout=PATIENCE))
        unsubscribe()

    def session(example, at):
        with evaluate(example, at) as session:
            assert at.table.get(session.ref)["task"] in example["python"]

    def top(example, at):
        ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
        with open(ours, "r+b", 0) as keyboard, open(theirs, "r+b", 0) as terminal:
            with running(example, stdin=terminal, stdout=terminal, start_new_session=True) as top:
                # Between words it moves the cursor.
                words = at.table.get(at.ref)["needs_you"][0]["action"].split()
                read_until(keyboard, ".+".join(words).encode())
                keyboard.write(b"q")
                assert top.wait(PATIENCE) == 0

    def serve(example, at):
        with running(example, stderr=subprocess.PIPE) as server:
            port = read_until(server.stderr, rb"listening on http://127.0.0.1:(\d+)\s")[1]
            token = Path(at.table.status()["store"]["folder"], "token").read_text().strip()
            with contextlib.closing(HTTPConnection("127.0.0.1", int(port), PATIENCE)) as client:
                client.request("GET", "/v0/sessions", headers={"Authorization": f"Bearer {token}"})
                assert json.load(client.getresponse())["sessions"] == [at.table.get(at.ref)]

    def mcp(example, at):
        client = {"name": "manifest", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
        answer = json.loads(evaluate(example, at, json.dumps(request) + "\n"))
        assert "tools" in answer["result"]["capabilities"]

    def manifest(example, at):
        assert json.loads(evaluate(example, at)) == MANIFEST

    def completions(example, at):
        script = evaluate(example, at)
        assert run("bash", "-c", f"{script}\ncomplete -p presence").endswith(" presence\n")


COMMANDS = {
    "report": "presence report --status idle --json",
    "end": "presence end --cwd /src/shop --json",
    "end_session": "presence report --status idle --key k && presence end --key k --json",
    "snapshot": "presence ls --json",
    "watch": "head -n 1 <(exec presence watch --json 2>&-); kill $! || true",
    "watch.entries": "head -n 1 <(exec presence watch --entries 2>&-); kill $! || true",
    "alerts": "head -n 1 <(exec presence watch --on needs_you --json 2>&-); kill $! || true",
    "board": "presence ls --entries",
    "history": "presence run -- true && presence history --json",
    "wait": "presence wait --until needs_you --json",
    "prune": "presence prune --stale-for 2h --json",
    "status": "presence status --json",
    "drift": "presence drift --json || true",
    "diagnose": "echo {} | presence validate --json - || true",
}


@pytest.mark.parametrize(
    "operation",
    [it for it in MANIFEST["operations"] if it["schemas"]["command_output"]],
    ids=lambda operation: operation["name"],
)
def test_the_command_prints_the_listed_document(operation):
    command = COMMANDS.get(operation["name"]) or operation["example"]["command"]
    check(json.loads(result_of({"command": command})), operation["schemas"]["command_output"])


def test_the_example_in_the_schemas_readme_runs():
    [source] = re.findall(
        r"```python\n(.*?)```", (ROOT / "schemas/README.md").read_text("utf-8"), re.S
    )
    assert run(sys.executable, "-c", source, cwd=ROOT) == ""


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"key": {', '"clef": {', "entry.key"),
        ('"record", "key", ', '"record", ', "entry.key"),
        ('["integer", "null"]', '"integer"', "entry.pid"),
        ('"dead", ', "", "entry.process"),
    ],
)
def test_the_listing_refuses_a_removed_or_changed_field(tmp_path, old, new, field):
    for part in ("schemas", "tests/api"):
        shutil.copytree(ROOT / part, tmp_path / part)
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(ROOT / "scripts/list_schema_fields.py", tmp_path / "scripts")
    run(sys.executable, script, "--check")
    entry = tmp_path / "schemas/entry.schema.json"
    entry.write_text(entry.read_text("utf-8").replace(old, new), "utf-8")
    for flags in (["--check"], []):
        with pytest.raises(AssertionError, match=f"removed or changed .*\n.*{field} required"):
            run(sys.executable, script, *flags)

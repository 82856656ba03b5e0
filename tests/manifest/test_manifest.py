"""The manifest is true: of every surface's names, and of its schemas and examples."""

import json
import os
import re
import shutil
import sys

import presence
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from surfaces import BINARY, ROOT, SURFACES, run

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


def result_of(example):
    """Runs an example on a table with one session, with the names that the manifest promises."""
    with presence.Presence.open() as table, table.watch() as watcher:
        report = next(it for it in MANIFEST["operations"] if it["name"] == "report")
        ref = table.report(report["example"]["input"])["record"]["session"]
        if "command" in example:
            return run("bash", "-euo", "pipefail", "-c", example["command"], input="")
        names = {"table": table, "watcher": watcher, "ref": ref, "body": example.get("input")}
        return eval(example["python"], {**vars(presence), **names})


@every_operation
def test_an_example_runs(operation):
    example, reference = operation["example"], operation["schemas"]["output"]
    if operation["name"] in ("top", "serve"):
        # These run until they are stopped, so only their arguments are tried.
        example = {"command": f"{example['command']} --help"}
    result = result_of(example)
    if reference:
        check(json.loads(result) if "command" in example else result, reference)


COMMANDS = {
    "report": "presence report --status idle --json",
    "end": "presence end --cwd /src/shop --json",
    "end_session": "presence report --status idle --key k && presence end --key k --json",
    "snapshot": "presence ls --json",
    "watch": "head -n 1 <(exec presence watch --json 2>&-); kill $! || true",
    "wait": "presence wait --until needs_you --json",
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
    command = operation["example"].get("command") or COMMANDS[operation["name"]]
    check(json.loads(result_of({"command": command})), operation["schemas"]["command_output"])


def test_the_example_in_the_schemas_readme_runs():
    [source] = re.findall(
        r"```python\n(.*?)```", (ROOT / "schemas/README.md").read_text("utf-8"), re.S
    )
    assert run(sys.executable, "-c", source, cwd=ROOT) == ""


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"key": {', '"name": {', "entry.key"),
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

"""The rules of docs/architecture.md that can be read from the source tree."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CRATES = sorted(
    path.parent for path in [*ROOT.glob("*/Cargo.toml"), *ROOT.glob("bindings/*/Cargo.toml")]
)
CRATE_NAMES = ("core", "harness", "host", "fleet", "devices")
COMMAND = ROOT / "bindings/cli/src"


def code(path):
    return re.sub(r"^\s*//.*", "", path.read_text("utf-8"), flags=re.M)


def sources(pattern):
    """The files of every crate whose code matches."""
    files = (file for crate in CRATES for file in (crate / "src").rglob("*.rs"))
    return {file.relative_to(ROOT) for file in files if re.search(pattern, code(file))}


def test_every_cfg_is_in_a_sys_folder():
    found = sources(r"\bcfg(_attr|!)?\((?!test\)|not\(test\))|\bstd::os::|\bos::(unix|windows)")
    # The benchmarks run on Linux alone.
    assert found and all("sys" in file.parts or file.parts[0] == "benches" for file in found)


def test_the_only_hidden_item_of_a_crate_is_its_private_module():
    libraries = {Path(f"presence-{name}/src/lib.rs") for name in CRATE_NAMES}
    assert sources(r"doc\(hidden\)") == libraries
    for file in libraries:
        assert re.findall(r"doc\(hidden\)\]\n(.*)", code(ROOT / file)) == ["pub mod __private;"]


def test_the_core_and_the_harnesses_do_no_io():
    found = sources(
        r"\bstd::[^;]*\b(fs|io|net|env|process|thread)\b(::|[,;}])|(Instant|SystemTime)::now"
    )
    crates = {file.parts[0] for file in found}
    assert "presence-host" in crates and not crates & {"presence-core", "presence-harness"}


def spelled_out(tree):
    """Each path of a `use` tree, so `a::{b, c}` gives `a::b` and `a::c`."""
    tree = re.sub(r"\s+as\s+\w+|\s", "", tree)
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        paths = ",".join(group[1] + item for item in group[2].split(",") if item)
        tree = tree[: group.start()] + paths + tree[group.end() :]
    return [path.split("::") for path in tree.split(",")]


def imports(source):
    """For each module of a crate, the others whose names it uses."""

    def module(file):
        parts = file.relative_to(source).with_suffix("").parts
        return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts

    files = {module(file): file for file in source.rglob("*.rs")}
    graph = {}
    for name, file in files.items():
        text = code(file)
        paths = [path for tree in re.findall(r"\buse ([^;]+);", text) for path in spelled_out(tree)]
        paths += [it.split("::") for it in re.findall(r"\b(?:crate|super)(?:::\w+)+\(", text)]
        graph[name] = set()
        for first, *rest in paths:
            start = {"crate": (), "super": name[:-1], "self": name}.get(first, (*name, first))
            if start in files:
                target = (*start, *rest)
                while target not in files:
                    target = target[:-1]
                graph[name] |= {target} - {name}
    return graph


def rooms(graph):
    """The same between a crate's top-level modules."""
    merged = {}
    for name, used in graph.items():
        merged.setdefault(name[:1], set()).update(it[:1] for it in used if it[:1] != name[:1])
    return merged


@pytest.mark.parametrize(
    "source", [f"presence-{name}/src" for name in ("host", "harness", "fleet", "devices")]
)
def test_a_library_has_no_import_circle(source):
    graph = imports(ROOT / source)
    assert len([used for used in graph.values() if used]) > 5
    for level in (graph, rooms(graph)):
        graphlib.TopologicalSorter(level).prepare()


def test_the_commands_rooms_and_its_http_server_have_no_import_circle():
    graph = imports(COMMAND)
    assert ("http", "link") in graph["http", "contract"]
    http = {name: used for name, used in graph.items() if name[:1] == ("http",)}
    for level in (http, rooms(graph)):
        graphlib.TopologicalSorter(level).prepare()


@pytest.mark.parametrize("source", ["presence-host/src", "bindings/cli/src"])
def test_sys_is_a_leaf(source):
    assert rooms(imports(ROOT / source))["sys",] == set()


def test_a_circle_would_be_seen(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "lib.rs").write_text("pub use b::B;")
    (tmp_path / "b.rs").write_text("use crate::{a::{self, c::C}};")
    (tmp_path / "a/mod.rs").write_text("")
    (tmp_path / "a/c.rs").write_text("use crate::B;")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports(tmp_path)).prepare()

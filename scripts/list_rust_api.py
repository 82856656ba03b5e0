"""Prints the public API of a source tree's Rust libraries, one promise to a line.

A compatible change only adds lines. Moving an item or renaming a parameter changes none.
"""

import argparse
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rust_types import Node, Writer, variant

# Traits that no stable program can name.
UNSTABLE = {"std::Freeze", "std::UnsafeUnpin", "std::StructuralPartialEq", "std::TrivialClone"}


def rustdoc(source: Path, target: Path) -> list[Node]:
    environment = {
        # The JSON output is unstable. Hidden items are in it because they can seal a trait.
        "RUSTC_BOOTSTRAP": "1",
        "RUSTDOCFLAGS": "-Zunstable-options --output-format=json --document-hidden-items",
        # Nothing is linked, so SQLite is said to be installed rather than compiled.
        "LIBSQLITE3_SYS_USE_PKG_CONFIG": "1",
        "SQLITE3_NO_PKG_CONFIG": "1",
        "SQLITE3_LIB_DIR": ".",
    }
    libraries = sorted(it.name for it in source.glob("presence-*") if it.name != "presence-ffi")
    files = [target / f"doc/{name.replace('-', '_')}.json" for name in libraries]
    for file in files:
        file.unlink(missing_ok=True)
    packages = [f"--package={name}" for name in libraries]
    command = ["cargo", "doc", "--quiet", "--locked", "--no-deps", f"--target-dir={target}"]
    subprocess.run(command + packages, cwd=source, env=os.environ | environment, check=True)
    return [json.loads(file.read_bytes()) for file in files]


def is_hidden(item: Node) -> bool:
    return "doc(hidden)" in str(item["attrs"])


def items(crate: Node, ids: list[int | None]) -> list[Node]:
    """Those that are public and not hidden."""
    found = (crate["index"].get(str(each)) for each in ids)
    return [item for item in found if item and not is_hidden(item)]


class Api:
    def __init__(self, crates: list[Node]) -> None:
        # By the path of the definition, which is how one crate refers to another's items.
        self.definitions = {
            "::".join(entry["path"]): (crate, crate["index"][key])
            for crate in crates
            for key, entry in crate["paths"].items()
            if entry["crate_id"] == 0 and key in crate["index"]
        }
        self.exports = [
            (root["name"], name, definition)
            for crate in crates
            for root in [crate["index"][str(crate["root"])]]
            for name, definition in self.exported(crate, root)
        ]
        # Lines spell an item by its name alone, so a name must mean one thing.
        meanings: dict[str, str] = {}
        for _, name, definition in self.exports:
            if meanings.setdefault(name, definition) != definition:
                raise ValueError(f"{name} is both {meanings[name]} and {definition}")
        self.names = {definition: name for name, definition in meanings.items()}

    def exported(self, crate: Node, module: Node) -> Iterator[tuple[str, str]]:
        for item in items(crate, module["inner"]["module"]["items"]):
            use = item["inner"].get("use", {"id": item["id"], "name": item["name"]})
            # A private module, which a glob can export from, has no path.
            definition = "::".join(crate["paths"].get(str(use["id"]), {"path": []})["path"])
            local = crate["index"].get(str(use["id"]))
            home, target = (crate, local) if local else self.definitions[definition]
            if "module" in target["inner"]:
                prefix = "" if use.get("is_glob") else f"{use['name']}::"
                yield from ((prefix + name, it) for name, it in self.exported(home, target))
            elif not is_hidden(target):
                yield use["name"], definition

    def lines(self) -> Iterator[str]:
        for crate_name, name, definition in self.exports:
            yield f"{name}: exported by {crate_name}"
            yield from self.describe(name, *self.definitions[definition])

    def describe(self, name: str, crate: Node, item: Node, owner: str = "Self") -> Iterator[str]:
        write = Writer(crate, self.names, owner)
        match variant(item["inner"]):
            case "function", it:
                marks = "".join(f"{x} " for x in ["async", "unsafe"] if it["header"][f"is_{x}"])
                generics = write.generics(it["generics"])
                yield f"{name}: {marks}fn{generics}{write.signature(it['sig'])}"
                if it["header"]["is_const"]:
                    yield f"{name}: callable in constants"
            case ("constant" | "assoc_const" | "static") as kind, it:
                word = "static" if kind == "static" else "const"
                yield f"{name}: {word} {write.type(it['type'])}"
            case "type_alias" | "assoc_type", it:
                value = f" = {write.type(it['type'])}" if it["type"] else ""
                yield f"{name}: type{write.generics(it['generics'])}{value}"
            case "struct_field", it:
                yield f"{name}: field {write.type(it)}"
            case "variant", _:
                yield f"{name}: variant"
                yield from self.parts(name, crate, item)
            case ("struct" | "enum") as kind, it:
                yield f"{name}: {kind}{write.generics(it['generics'])}"
                yield from self.parts(name, crate, item)
                yield from self.impls(name, crate, it["impls"])
            case "trait", it:
                yield from self.trait(name, crate, it)
                yield from self.impls(name, crate, it["implementations"])
            case kind, _:
                raise ValueError(f"{name} is of an unknown kind: {kind}")

    def parts(self, name: str, crate: Node, item: Node) -> Iterator[str]:
        """Fields or variants. If users can spell them all out, one more is a break too."""
        _, inner = variant(item["inner"])
        shape, body = variant(inner["kind"]) if "kind" in inner else ("enum", inner)
        if not isinstance(body, dict):
            body = {"fields": body or []}
        ids = body["fields" if "fields" in body else "variants"]
        parts = items(crate, ids)
        for part in parts:
            yield from self.describe(f"{name}::{part['name']}", crate, part)
        stripped = body.get("has_stripped_fields") or body.get("has_stripped_variants")
        if len(parts) == len(ids) and not stripped and "non_exhaustive" not in item["attrs"]:
            yield f"{name}: exhaustive {shape} {{{', '.join(sorted(it['name'] for it in parts))}}}"

    def trait(self, name: str, crate: Node, trait: Node) -> Iterator[str]:
        write = Writer(crate, self.names)
        yield f"{name}: trait{write.generics(trait['generics'])}"
        parents = [write.bounds([bound]) for bound in trait["bounds"]]
        yield from (f"{name}: extends {parent}" for parent in parents if parent != "_")
        if trait["is_dyn_compatible"]:
            yield f"{name}: usable as dyn"
        for member in items(crate, trait["items"]):
            yield from self.describe(f"{name}::{member['name']}", crate, member)
        members = [crate["index"][str(each)] for each in trait["items"]]
        defaults = ["has_body", "value"]
        required = [it for it in members if not any(map(variant(it["inner"])[1].get, defaults))]
        if "_" not in parents and not any(map(is_hidden, required)):
            needs = sorted(parents) + sorted(it["name"] for it in required)
            yield f"{name}: implementable with {{{', '.join(needs)}}}"

    def impls(self, name: str, crate: Node, ids: list[int | None]) -> Iterator[str]:
        write = Writer(crate, self.names)
        for block in (item["inner"]["impl"] for item in items(crate, ids)):
            if block["blanket_impl"] or block["is_negative"]:
                continue
            owner, members = write.type(block["for"]), items(crate, block["items"])
            prefix = name
            if block["trait"]:
                trait = write.path(block["trait"])
                prefix = f"impl{write.generics(block['generics'])} {trait} for {owner}"
                if trait in UNSTABLE or "_" in re.findall(r"\w+", prefix):
                    continue
                yield prefix
                members = [member for member in members if "assoc_type" in member["inner"]]
            for member in members:
                yield from self.describe(f"{prefix}::{member['name']}", crate, member, owner)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of the workspace")
    parser.add_argument("--target-dir", type=Path, required=True, help="where cargo builds")
    arguments = parser.parse_args()
    crates = rustdoc(arguments.source, arguments.target_dir.resolve())
    print(*sorted(set(Api(crates).lines())), sep="\n")


if __name__ == "__main__":
    main()

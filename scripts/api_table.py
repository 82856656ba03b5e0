"""Writes the tables of docs/api.md from schemas/manifest.json. With --check, only compares."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/api.md"
MARK = "<!-- `make schemas` writes the rest of this page from schemas/manifest.json. -->\n"
LIBRARIES = {"rust": "Rust", "c": "C", "python": "Python", "node": "Node"}
PROGRAMS = {"command": "Command", "http": "HTTP", "mcp": "MCP"}

Operation = dict[str, Any]


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def names(title: str, operations: list[Operation], surfaces: dict[str, str]) -> str:
    rows = []
    for operation in operations:
        offered = [operation["names"][surface] or [] for surface in surfaces]
        if any(offered):
            cells = [", ".join(f"`{name}`" for name in found) or "—" for found in offered]
            rows.append([operation["name"], *cells])
    return table(title, ["Operation", *surfaces.values()], rows)


def link(reference: str | None) -> str:
    if reference is None:
        return "—"
    file, _, pointer = reference.partition("#")
    name = pointer.rpartition("/")[2] or file.removesuffix(".schema.json")
    return f"[{'record' if name == 'presence' else name}](../schemas/{file})"


def documents(operations: list[Operation]) -> str:
    rows = []
    for operation in operations:
        takes, gives = (link(operation["schemas"][side]) for side in ("input", "output"))
        rows.append([operation["name"], operation["summary"], takes, gives])
    return table("Operations", ["Operation", "What it does", "Takes", "Gives"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is outdated")
    check = parser.parse_args().check

    operations = json.loads((ROOT / "schemas/manifest.json").read_bytes())["operations"]
    found = PAGE.read_text(encoding="utf-8")
    wanted = found[: found.index(MARK)] + MARK + documents(operations)
    wanted += names("In the libraries", operations, LIBRARIES)
    wanted += names("In the command and its servers", operations, PROGRAMS)
    if not check:
        PAGE.write_text(wanted, encoding="utf-8", newline="\n")
    elif found != wanted:
        sys.exit("docs/api.md is outdated; run `make schemas`")


if __name__ == "__main__":
    main()

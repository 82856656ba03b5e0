"""Adds new schema fields to tests/api/schemas.txt. With --check, only compares.

A listed field that is gone or changed always fails: breaking the promise takes an edit by hand.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LISTING = Path("tests/api/schemas.txt")
PROSE = {"$schema", "title", "description", "examples"}
NAMED = {"properties": ".", "$defs": "#"}


def fields(name: str, schema: dict[str, Any], required: bool = False) -> Iterator[str]:
    """One line for the schema and one for each that it holds, with all but their prose."""
    rules = {key: value for key, value in schema.items() if key not in PROSE}
    nested = []
    needed = rules.pop("required", []) if "properties" in rules else []
    for keyword, mark in NAMED.items():
        for key, inner in rules.pop(keyword, {}).items():
            nested.append((name + mark + key, inner, mark == "." and key in needed))
    for keyword in ("items", "if", "then", "else"):
        if keyword in rules:
            nested.append((f"{name}({keyword})", rules.pop(keyword), False))
    for keyword in ("oneOf", "anyOf", "allOf"):
        for index, inner in enumerate(rules.pop(keyword, [])):
            nested.append((f"{name}({keyword} {index})", inner, False))
    yield f"{name}{' required' if required else ''} {json.dumps(rules, sort_keys=True)}"
    for arguments in nested:
        yield from fields(*arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail on an unlisted field too")
    check = parser.parse_args().check

    current = [
        line
        for path in sorted(ROOT.glob("schemas/*.schema.json"))
        for line in fields(path.name.removesuffix(".schema.json"), json.loads(path.read_bytes()))
    ]
    listed = (ROOT / LISTING).read_text(encoding="utf-8").splitlines()
    if broken := [line for line in listed if line not in current]:
        sys.exit("\n".join([f"removed or changed since {LISTING} was written:", *broken]))
    if not check:
        (ROOT / LISTING).write_text("\n".join(current) + "\n", encoding="utf-8", newline="\n")
    elif added := [line for line in current if line not in listed]:
        sys.exit("\n".join([f"not yet in {LISTING}; run `make schemas`:", *added]))


if __name__ == "__main__":
    main()

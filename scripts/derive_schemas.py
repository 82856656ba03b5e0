"""Derives schemas/v1.23/ from the v1.18 schemas above it. With --check, only compares."""

import argparse
import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "schemas"
DERIVED = SOURCE / "v1.23"
PATTERN = "*.schema.json"

# The places where the list's key is a name of the dialect. As an enum value (a state to wait
# for) it is the same in both.
KEY_PLACES = re.compile(r'"needs_you"\s*:|"required"\s*:\s*\[[^\]]*\]|/properties/needs_you\b')


def derive(text: str) -> str:
    """Renames in the text itself, so that the two forms differ in nothing else."""
    text = text.replace('"session.needs_you"', '"session.action_required"')
    return KEY_PLACES.sub(lambda at: re.sub(r"\bneeds_you\b", "required_actions", at[0]), text)


def read_all(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob(PATTERN)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a derived file is outdated")
    check = parser.parse_args().check

    wanted = {name: derive(text) for name, text in read_all(SOURCE).items()}
    found = read_all(DERIVED)
    outdated = sorted(name for name in wanted | found if wanted.get(name) != found.get(name))
    if check and outdated:
        sys.exit(f"outdated in schemas/v1.23: {', '.join(outdated)}; run `make schemas`")
    for name in outdated:
        if name in wanted:
            DERIVED.mkdir(exist_ok=True)
            (DERIVED / name).write_text(wanted[name], encoding="utf-8", newline="\n")
        else:
            (DERIVED / name).unlink()


if __name__ == "__main__":
    main()

"""A fixture's file: a head, then a step on each line, with times in milliseconds from the start.

The head gives short names, such as <id1>, to the ids and paths that the steps repeat.
"""

import json
import re
from pathlib import Path

from script import Json

FOLDER = Path(__file__).resolve().parent / "recorded"
REPEATED = {
    "file": r"/home/dev/[\w./-]+\.(?:jsonl|json|lock)\b",
    "id": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def save(path: Path, head: Json, steps: list[Json]) -> None:
    text = "".join(compact(step) + "\n" for step in steps)
    # A replay moves the home, and with it these of the sandbox's folders.
    text = re.sub(r"(?<![\w/.])/(opt|tmp)/", r"/home/dev/\1/", text)
    names: dict[str, str] = {}
    for kind, pattern in REPEATED.items():
        repeated = [it for it in dict.fromkeys(re.findall(pattern, text)) if text.count(it) > 1]
        for number, long in enumerate(repeated, 1):
            names[f"<{kind}{number}>"] = long
            text = text.replace(long, f"<{kind}{number}>")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(compact({**head, "names": names}) + "\n" + text, "utf-8")


def load(path: Path, home: Path) -> tuple[Json, list[Json]]:
    """The head and the steps, as if they had been recorded in `home`."""
    first, _, text = path.read_text("utf-8").partition("\n")
    head = json.loads(first)
    for name, long in head["names"].items():
        text = text.replace(name, long)
    lines = text.replace("/home/dev", str(home)).split("\n")
    return head, [json.loads(line) for line in lines if line]

"""A run's items as files: raw.jsonl with everything, and timeline.txt for reading."""

import json
from collections.abc import Iterator
from pathlib import Path

from script import Json

# The members that say most about a payload or a line of evidence, at any depth.
TELLING = """type subtype role status waitingFor source reason trigger notification_type tool_name
    toolName name kind error errorType codex_error_info agent_id agentId cancelled working prompt
    content text""".split()


def load(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def save(folder: Path, items: list[Json]) -> None:
    (folder / "raw.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    lines = (
        f"{(item['at'] - items[0]['at']) / 1000:7.2f} {item['kind']:7} {text[:200]}\n"
        for item in items
        for text in describe(item)
    )
    (folder / "timeline.txt").write_text("".join(lines))


def session_of(payload: Json) -> str:
    return str(payload.get("session_id") or payload.get("sessionId"))


def telling(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for element in value[:3]:
            yield from telling(element)
    elif isinstance(value, dict):
        for name, member in value.items():
            if isinstance(member, dict | list):
                yield from [name] * name.startswith("$")
                yield from telling(member)
            elif name in TELLING and member is not None:
                yield f"{name}={' '.join(str(member).split())[:40]}"


def gist(text: str) -> str:
    try:
        document = json.loads(text)
    except ValueError:
        return repr(text[:60])
    return " ".join(telling(document)) or text[:60]


def describe(item: Json) -> list[str]:
    members = {name: value for name, value in item.items() if name not in ("at", "kind")}
    if "path" in item:
        path = Path(item["path"])
        members["path"] = f"{path.parent.name[-6:]}/{path.stem[-10:]}{path.suffix}"
    match item["kind"]:
        case "hook":
            payload = item["payload"]
            return [f"{item['event']} {session_of(payload)[-6:]} {' '.join(telling(payload))}"]
        case "append" | "rewrite":
            whole = not item["path"].endswith(".jsonl")
            lines = [item["text"]] if whole else item["text"].rstrip("\n").split("\n")
            return [f"{members['path']} {gist(line)}" for line in lines]
        case "start" | "change":
            words = " ".join(" ".join(word.rpartition("/")[2] for word in item["argv"]).split())
            call = item["env"].get("CODEX_TOOL_CALL_ID", "")
            return [f"{item['pid']} of {item['parent']} [{item['comm']}] {call} {words[:90]}"]
        case "check":
            return [f"==== {item['label']}: truth {item['truth']}, shown {item['shown']}"]
    return [" ".join(" ".join(map(str, members.values())).split())]

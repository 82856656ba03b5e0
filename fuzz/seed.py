"""Starts each target's corpus from the project's test data and a few sound files."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FUZZ = Path(__file__).resolve().parent
TESTS = FUZZ.parent / "tests"
COMMIT = "0123456789abcdef" * 2 + "01234567"
CONFIG = """\
[core]
\tbare = false ; note
\tabbrev = 9
\tworktree = tree
[extensions]
\tworktreeConfig
[remote "origin"]
\turl = "gh:o/\\
r.git"
[url "https://u:p@github.com/"]
\tinsteadOf = gh:
[include]
\tpath = more
[includeIf "gitdir/i:~/**/st[o]re/"]
\tpath = ~/more
[includeIf "onbranch:m*"]
\tpath = more
[includeIf "hasconfig:remote.*.url:gh:*/**"]
\tpath = more
"""
PACKED = f"# pack-refs with: peeled sorted \n{COMMIT} refs/heads/main\n^{COMMIT}\n"
ROSTER = """\
%YAML 1.2
---
schema_version: 2
openclaw: {enabled: false, workspace_root: ~}
roster:
  - definition: orchestrator # default
    id: &lead !!str lead
    name: "A\\u00e9"
    epithet: >-
      folded
  - {definition: 'developer', id: dev, name: *lead}
"""


SETTINGS = [
    "",
    '\ufeff{\r\n\t"hooks": {},\r\n\t"version": 1\r\n}\r\n',
    '// note\n{ /* a */ "hooks" : { "SessionStart": [ // b\n ] }, "x": [1, {}] }',
    '{"hooks":{"sessionStart":[{"bash":"presence x"},{"command":"other"}]}}',
    '{"hooks": {"Stop": [{"hooks": [{"command": "presence x"}, {"command": "y"}]}]}}',
]
# The first byte of a hook or settings input picks the harness.
HARNESSES = "\0\1\2\3\4"


def cases(path: str) -> list[dict[str, object]]:
    lines = (TESTS / path).read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def evidence(recording: Path) -> Iterator[str]:
    """At each check after a write: the last hooks, and the end of the file that was written."""
    first, _, text = recording.read_text(encoding="utf-8").partition("\n")
    head = json.loads(first)
    for name, long in head["names"].items():
        text = text.replace(name, long)
    files: dict[str, Any] = {}
    hooks, hooked_at, written, session = [], 0, "", ""
    for step in map(json.loads, text.rstrip("\n").split("\n")):
        at, path = head["start"] + step["at"], step.get("path", "")
        if step["kind"] == "hook":
            hooks.append(f"{step['event']} {compact(step['payload'])}")
            hooked_at = at
            session = step["payload"].get("session_id") or step["payload"].get("sessionId")
        elif "lines" in step:
            files[path] = files.get(path, [])[: step["keep"]] + step["lines"]
            written = "".join(compact(line) + "\n" for line in files[path][-8:])
        elif "json" in step and "/sessions/" in path:
            files[path] = (files[path] if step.get("keep") else {}) | step["json"]
            written = compact(files[path])
        elif step["kind"] == "check" and written and hooks:
            # No recording has the files that hold titles.
            titles = {
                "claude-code": '\0{"aiTitle":"A"}\n{"customTitle":"B\\u001b"}\n' * (at % 2),
                "codex": f'\0{{"id":"{session}","thread_name":"A\\n"}}\n',
                "copilot": f"\0id: {session}\ncwd: '/a'\nname: |-\n  A\n  B\n",
            }.get(head["harness"], "")
            script = "\n".join([f"{head['harness']} {hooked_at} {at}", *hooks[-3:]])
            yield f"\0\x7f{script}\0{written}{titles}"
            written = ""


def letters() -> Iterator[str]:
    inbox = FUZZ.parent / "presence-host/tests/stores/1.1/hooked/inbox"
    samples = [path.read_text(encoding="utf-8") for path in sorted(inbox.iterdir())]
    yield from ("\n".join(samples[start : start + 3]) for start in range(len(samples)))

    def series(*letters: object) -> str:
        """The first sample starts their parent."""
        return "\n".join([samples[0], *map(compact, letters)])

    # The samples lack these members and steps.
    tie = {"pid": 2, "start": 3, "boot": 4, "namespace": 5}
    need = {"action": "Approve", "reason": "why"}
    call = {"tool": "Bash", "hash": "1", "id": "c", "follows": True}
    parent = json.loads(samples[0])["session"]
    naming = {"name": "a", "parent": parent, "harness": "h", "is_kept": True, "history_ms": 9}
    naming |= {"default_name": "d", "ancestors": [tie], "terminal": {"tty": "/dev/pts/1"}}
    sender = {"launchers": [tie], "naming": naming, "history_ms": 9, "is_prompt": True}
    clues = {"file": "/f", "worker": tie, "clients": [tie], "ticks": 6, "answered_at": 7}
    clues |= dict.fromkeys(["is_served", "is_fresh", "is_shared_file", "is_asking"], True)
    steps: list[object] = ["start", "prompt", "tool_start", "settled", "end", {"call": call}]
    steps += [{"tool_end": call}, {"ask": [call, need]}, {"remind": need}, {"fail": ["No", need]}]
    steps += [{"stop": {"busy": True}}, {"subagent_stop": {"busy": None}}]
    for key in ("claude-code:a", "codex:a", "copilot:a", "gemini:a"):
        letter = json.loads(samples[0]) | sender | {"key": key, "session": "child"}
        # The tie is of another boot, so only a session without it stays live.
        letter["tie"] = tie if key == "gemini:a" else None
        for step in steps:
            more = {"step": step, "clues": clues, "running": ["s"], "replaces": True}
            hooks = [letter["hook"] | more | {"subagent": it} for it in (None, "s")]
            yield series(letter, *(letter | {"hook": it} for it in hooks))
        yield series(letter, letter | {"hook": None, "is_abrupt": True}, letter)


def remote_rows() -> Iterator[str]:
    """Each state of a session after each other: from one machine, and from two that share a ref."""
    time, millis = "2027-01-15T08:00:00.000Z", 1_800_000_000_000
    report = json.loads((TESTS / "conformance/bench-report.json").read_text(encoding="utf-8"))
    record = {"spell": None, "task": None, "message": None, "ended_at": None, "stale": False}
    record |= report | {"started_at": time, "reported_at": time, "needs_you": []}
    record.pop("required_actions", None)
    plain = {"key": "k", "pid": 2, "process": "alive", "revision": 1, "name": "n", "parent": "p"}
    plain |= {"harness": "codex", "display_status": "working", "status_since": time}
    plain |= {"time_ms": dict.fromkeys(["working", "waiting", "blocked", "idle"], 1)}
    need, done = {"action": "Approve", "reason": None}, {"status": "done", "ended_at": time}
    states: list[tuple[dict[str, Any], dict[str, Any]]] = [
        ({"status": "working"}, {}),
        ({"status": "waiting", "needs_you": [need]}, {"needs_since": time}),
        ({"status": "idle"}, {"attention": "finished", "display_status": "idle"}),
        (done, {"outcome": "ok", "process": "dead"}),
        (done, {"outcome": "lost", "attention": "failed"}),
    ]
    note = {"title": True, "finished": True}

    def news(source: str, seq: int, ref: str, state: int) -> str:
        entry = plain | states[state][1] | {"record": record | states[state][0] | {"session": ref}}
        if source in "ab":
            line = {"event": "difference" if seq else "board", "now": time, "format": "1.0"}
            rows = {"entries": [entry], "removed": ["x"], "ended": [], "notes": {ref: note}}
            return source + compact(line | rows)
        head = f"1.0 e {seq} {millis + seq} {millis + 5000} 0"
        row = compact({"now": time, "entry": entry, "note": note})
        return f"{source}{millis}\t{'changed' if seq else 'whole'}\t{head}\t{ref}\t{row}\tx\t"

    for one, other, ref in (("a", "a", "x"), ("c", "c", "y"), ("b", "d", "local")):
        for before in range(len(states)):
            for after in range(len(states)):
                yield f"{news(one, 0, ref, before)}\n{news(other, 1, ref, after)}\nb"
    yield f"{news('c', 0, 'x', 0)}\nc0\tlarge\t1.0 e 1 {millis} 0 0\nc0\tabsent\t"


def signed_requests() -> Iterator[str]:
    """The first byte picks no signing, signing or a body, and the next three the byte to change."""
    for seconds in (-61, -60, 0, 5, 6):
        headers = f"0123456789abcdef\n{1_800_000_000 + seconds}\nnonce\n{'A' * 86}"
        request = f'{headers}\nPOST\n/v1/seen?a=b\n{{"session":"s"}}'
        yield f"\0\0\0\0{request}"
        yield from (f"\1{part:c}\x7f\1{request}" for part in range(7))
    # The enrolled key, another, and a weak one.
    for key in ("iojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w", "WGZm" + "Zm" * 19 + "Y", "A" * 43):
        yield "\2\0\0\0" + compact({"code": "A" * 43, "public_key": key, "name": " ph\u00f6ne"})
    yield '\2\0\0\0{"session":"s"}'


BODIES = [json.dumps(case.get("input")) for case in cases("conformance/validation.jsonl")]
HOOKS = [f"{case['event']}{json.dumps(case['payload'])}" for case in cases("hooks/payloads.jsonl")]
SEEDS = {
    "body": BODIES,
    "c_calls": [
        "".join(map(chr, random.Random(seed).choices(range(128), k=400))) for seed in range(200)
    ],
    "checkout": [CONFIG, f"{CONFIG}|{CONFIG}||{COMMIT}", f"|||||{PACKED}|tree/.git"],
    "evidence": [
        seed for path in sorted(TESTS.glob("agents/recorded/*/*.jsonl")) for seed in evidence(path)
    ],
    "git_files": [
        f"\0{CONFIG}",
        "\1ref: refs/heads/main\n",
        "\1gitdir: ../store\n",
        f"\1{COMMIT}\n",
        f"\2{PACKED}",
        "\2" + " ".join(map(str, range(400))),
        "\3hg::https://u:p@dev.azure.com:443/r?x#y",
        "\3git@github.com:o/r.git",
        "\4**/a*/[b-d]?/**\nx/ab/cc/d",
    ],
    "hook_payload": [
        f"{harness}\7" + "\n".join(HOOKS[start : start + 4])
        for harness in HARNESSES
        for start in range(len(HOOKS))
    ],
    "inbox": list(letters()),
    "remote_rows": list(remote_rows()),
    "roster": [ROSTER],
    "settings": [harness + text for harness in HARNESSES for text in SETTINGS],
    "signed_request": list(signed_requests()),
}

for target, seeds in SEEDS.items():
    corpus = FUZZ / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())

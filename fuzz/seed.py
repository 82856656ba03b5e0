"""Starts each target's corpus from the project's test data and a few sound files."""

import json
import random
from pathlib import Path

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


BODIES = [json.dumps(case.get("input")) for case in cases("conformance/validation.jsonl")]
HOOKS = [f"{case['event']}{json.dumps(case['payload'])}" for case in cases("hooks/payloads.jsonl")]
SEEDS = {
    "body": BODIES,
    "c_calls": [
        "".join(map(chr, random.Random(seed).choices(range(128), k=400))) for seed in range(200)
    ],
    "checkout": [CONFIG, f"{CONFIG}|{CONFIG}||{COMMIT}", f"|||||{PACKED}|tree/.git"],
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
    "roster": [ROSTER],
    "settings": [harness + text for harness in HARNESSES for text in SETTINGS],
}

for target, seeds in SEEDS.items():
    corpus = FUZZ / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())

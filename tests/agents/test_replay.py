"""What real harnesses did, as recorded by `make record-agents`, must give the true status."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pytest
from fixture import FOLDER
from replay import Replay
from stand_ins import StandIns

HERE = Path(__file__).resolve().parent
PRESENCE = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parents[1] / "target")) / "debug/presence"
RECORDINGS = sorted(f"{it.parent.name}/{it.stem}" for it in FOLDER.glob("*/*.jsonl"))

NO_TERMINAL = "right when live: stand-ins have no terminal, so tests/processes covers it"
# The checks that we get wrong, and why. One that comes right fails the test until it is taken out.
KNOWN_MISSES = {
    ("gemini/quota", "usage limit dialog"): "no hook fires and nothing is written",
    ("claude-code/suspend", "suspended in a turn"): "we do not look whether a process is stopped",
    ("codex/unanswered", "question skipped"): "no hook fires and nothing is written",
    ("codex/answers", "exited after a plan"): NO_TERMINAL,
    ("codex/basic", "exited"): NO_TERMINAL,
    ("codex/commands", "cleared and prompted"): NO_TERMINAL,
    ("codex/kill", "the idle one killed"): NO_TERMINAL,
    ("codex/second-thoughts", "new and prompted"): NO_TERMINAL,
    ("codex/subagent-beside-turn", "exited after an error"): NO_TERMINAL,
    ("codex/unanswered", "exited after a lapsed question"): NO_TERMINAL,
    ("opencode2/basic", "exited"): NO_TERMINAL,
    ("opencode2/errors", "a new session after the error"): NO_TERMINAL,
    ("opencode2/headless", "over"): NO_TERMINAL,
    ("opencode2/kill", "killed while idle"): NO_TERMINAL,
    ("opencode2/two-folders", "and has left"): NO_TERMINAL,
}


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = tmp_path_factory.mktemp("stand-in") / "stand-in"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, *flags, HERE / "stand_in.c", "-o", program], check=True)
    return program


@pytest.fixture
def home(tmp_path: Path) -> Iterator[Path]:
    # Nothing else stays, in case an agent runs these tests.
    scratch = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    with mock.patch.dict(os.environ, scratch, clear=True):
        yield tmp_path


@pytest.mark.parametrize("recording", RECORDINGS)
def test_the_table_says_what_the_screen_did(recording: str, home: Path, stand_in: Path) -> None:
    with contextlib.closing(StandIns(stand_in, home)) as stand_ins:
        checks = list(Replay(FOLDER / f"{recording}.jsonl", home, PRESENCE, stand_ins).checks())
    misses = {label: f"truth {it}, shown {shown}" for label, it, shown in checks if shown != it}
    known = {label for name, label in KNOWN_MISSES if name == recording}
    assert checks
    assert not {label: miss for label, miss in misses.items() if label not in known}
    assert not known - misses.keys(), "these are no longer misses"


def test_every_known_miss_has_a_recording() -> None:
    assert {name for name, _ in KNOWN_MISSES} <= set(RECORDINGS)

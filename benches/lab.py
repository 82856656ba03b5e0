"""The processes and scratch files of one row, all gone when it is done."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from presence import Presence

ROOT = Path(__file__).resolve().parents[1]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
COMMAND = ROOT / "build/dist/presence"
START = ROOT / "build/bench-start"
REDIS = shutil.which("redis-server") or ROOT / ".tools/redis/bin/redis-server"
REPORT = ROOT / "tests/conformance/bench-report.json"
WORKERS: dict[str, list[str | Path]] = {
    "Rust": [RELEASE / "presence-bench"],
    "Rust before history": [ROOT / "build/bench-before/target/release/presence-bench"],
    "C": [ROOT / "build/bench/worker"],
    "Python": [sys.executable, ROOT / "benches/workers/worker.py"],
    "Node": ["node", ROOT / "benches/workers/worker.mjs"],
}

# Does the work so many times, and returns the figure for one.
Measure = Callable[[int], float]


class Lab(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
        self.store = self.folder / "store"
        self.environment = {
            **os.environ,
            "HOME": str(self.folder),
            "ARCANE_PRESENCE_STORE": str(self.store),
        }

    def start(self, *command: str | Path, **environment: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.folder,
            env={**self.environment, **environment},
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def command(self, *arguments: str | Path, text: str = "") -> str:
        """Runs `presence` with this input, and gives its output."""
        return subprocess.check_output(
            [COMMAND, *arguments], input=text, text=True, cwd=self.folder, env=self.environment
        )

    def worker(
        self, language: str, case: str, *arguments: str | Path, sessions: int = 100
    ) -> Measure:
        """Starts `WORKER BODIES CASE ARGUMENTS…`, where BODIES has one report on each line."""
        bodies = self.folder / f"{sessions}.jsonl"
        if not bodies.exists():
            lines = (json.dumps(body(n), separators=(",", ":")) + "\n" for n in range(sessions))
            bodies.write_text("".join(lines))
        return self.measure_with(*WORKERS[language], bodies, case, *arguments)

    def installed(self, program: Path) -> Path:
        """A copy written at once, as `hooks install` does. That decides how it is cached."""
        copy = self.folder / f"installed-{program.name}"
        copy.write_bytes(program.read_bytes())
        copy.chmod(0o700)
        return copy

    def starter(
        self, *command: str | Path, inputs: Path = Path(os.devnull), within: Sequence[str] = ()
    ) -> Measure:
        """Times a program from start to exit. Each run reads the next line of `inputs`."""
        return self.measure_with(*within, START / "start", inputs, *command)

    def measure_with(self, *worker: str | Path) -> Measure:
        """Starts a worker, which answers each count on its input with one figure on its output."""
        process = self.start(*worker)

        def measure(count: int) -> float:
            assert process.stdin and process.stdout
            print(count, file=process.stdin, flush=True)
            answer = process.stdout.readline()
            if not answer:
                sys.exit(f"this worker failed: {' '.join(map(str, worker))}")
            return float(answer)

        return measure

    def redis(self) -> Path:
        """Starts Redis without persistence, and returns its unix socket."""
        path = self.folder / "redis.sock"
        server = self.start(REDIS, "--port", "0", "--unixsocket", path, "--save", "")
        while server.poll() is None:
            with socket.socket(socket.AF_UNIX) as client:
                if client.connect_ex(str(path)) == 0:
                    return path
            time.sleep(0.01)
        sys.exit("redis-server did not start")

    def daemon(self) -> str:
        """Starts the `node:http` daemon on the loopback interface, and returns its port."""
        server = self.start("node", ROOT / "benches/workers/daemon.mjs")
        assert server.stdout
        return str(int(server.stdout.readline()))


def open_table(**options: Any) -> "Presence":
    # Imported late, because the hook's rows run without the wheel.
    from presence import Presence

    return Presence.open(**options)


def body(number: int) -> Mapping[str, object]:
    """The sample report, for a checkout of its own."""
    report = json.loads(REPORT.read_text())
    report["checkout"]["path"] = f"/srv/o-{number:05}"
    return dict(report)

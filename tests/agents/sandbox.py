"""Runs one scenario with loopback alone, its own processes and mounts, and a scratch home."""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from places import HOME, PACKAGES, PROGRAMS, RESULTS, RIG

HERE = Path(__file__).resolve().parent
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# Covered with empty folders, which hides the real homes and other programs' sockets.
COVERED = ("home", "root", "opt", "run", "tmp")
# Codex and Copilot unpack hundreds of megabytes here, which nobody wants to keep.
UNPACKED = (HOME / ".codex/packages", HOME / ".cache")


@dataclass(frozen=True)
class Tools:
    packages: Path
    presence: Path
    node: Path


def command(tools: Tools, results: Path, arguments: list[str]) -> list[str]:
    """The command that runs play.py inside. When it ends, so does everything that it started."""
    user = ["--map-root-user"] if os.geteuid() else []
    spaces = ["--net", "--mount", "--pid", "--ipc", "--fork", "--kill-child", "--mount-proc"]
    paths = map(str, (tools.packages, tools.presence, tools.node, results))
    script = [python(), "-B", str(HERE / "sandbox.py"), *paths, *arguments]
    return ["env", "-i", f"PATH={SYSTEM_PATH}", "unshare", *user, *spaces, *script]


def python() -> str:
    """The interpreter behind any virtual environment, since the rig needs no packages."""
    return os.path.realpath(sys.executable)


def mount(*words: str | Path) -> None:
    subprocess.run(["mount", "--no-canonicalize", "--no-mtab", *words], check=True)


def furnish(tools: Tools, results: Path) -> None:
    visible = {HOME: results / "home", RESULTS: results, RIG: HERE, PACKAGES: tools.packages}
    visible[PROGRAMS / "presence"] = tools.presence
    # These two find their libraries by path, so they stay where they are.
    for prefix in (Path(python()).parents[1], tools.node.parents[1]):
        if prefix.parts[1:2] and prefix.parts[1] in COVERED:
            visible[prefix] = prefix
    (results / "home").mkdir()
    (results / "mounts").mkdir()
    # Relative paths keep working once the folders above this one are covered.
    os.chdir(results / "mounts")
    for name in COVERED:
        os.mkdir(name)
        mode = "1777" if name == "tmp" else "755"
        mount("-t", "tmpfs", "-o", f"mode={mode}", "tmpfs", name)
    for inside, outside in visible.items():
        point = inside.relative_to("/")
        point.parent.mkdir(parents=True, exist_ok=True)
        point.mkdir(exist_ok=True) if outside.is_dir() else point.touch()
        mount("--bind", outside, point)
    (PROGRAMS / "node").relative_to("/").symlink_to(tools.node)
    # Moved, not bound: Codex's own sandbox fails on a second path to /tmp that it cannot reach.
    for name in COVERED:
        mount("--move", name, f"/{name}")
    for folder in UNPACKED:
        folder.mkdir(parents=True)
        mount("-t", "tmpfs", "tmpfs", folder)


def enter(packages: str, presence: str, node: str, results: str, *arguments: str) -> None:
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("not in namespaces of our own; use run.py")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    furnish(Tools(Path(packages), Path(presence), Path(node)), Path(results))
    os.chdir(HOME)
    environment = {
        "HOME": str(HOME),
        "USER": "dev",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "PATH": f"{PROGRAMS}:{PACKAGES}/node_modules/.bin:{SYSTEM_PATH}",
    }
    # The shell stays as process 1, to reap orphans.
    play = [python(), "-B", str(RIG / "play.py"), *arguments]
    os.execve("/bin/bash", ["bash", "-c", '"$@"; exit', "init", *play], environment)


if __name__ == "__main__":
    enter(*sys.argv[1:])

"""Compiles what the packages hold."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from targets import GLIBC

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / "bindings/python"
# The licence of the C library in a static command.
NOTICE = ROOT / "bindings/cli/NOTICE"


def run(tool: str, cwd: Path, *arguments: str | Path, **variables: str) -> str:
    # By its full name, which on Windows may end in .cmd.
    program = shutil.which(tool) or sys.exit(f"Building arcane-presence needs {tool} on PATH.")
    environment = {**os.environ, **variables}
    return subprocess.check_output(
        [program, *arguments], cwd=cwd, env=environment, encoding="utf-8"
    )


def maturin(*arguments: str | Path) -> None:
    run("maturin", PYTHON, *arguments, MATURIN_NO_MISSING_BUILD_BACKEND_WARNING="1")


def host_target() -> str:
    return run("rustc", ROOT, "--print", "host-tuple").strip()


@dataclass(frozen=True)
class Build:
    target: str
    profile: str
    # Only for this machine, so that it needs no tool but cargo.
    local: bool

    @property
    def uses_zig(self) -> bool:
        return "-linux-" in self.target and not self.local

    @property
    def flags(self) -> list[str]:
        return ["--locked", "--profile", self.profile]

    def command(self) -> Path:
        """As `cargo install` would build it. A Linux release has the static one instead."""
        if self.uses_zig:
            sys.exit("Give --command the static one, which `make static-command` builds.")
        files = self.cargo("cargo", "presence-cli", *self.chosen_target())
        return next(file for file in files if file.name in ("presence", "presence.exe"))

    def addon(self) -> Path:
        if not self.uses_zig:
            files = self.cargo("cargo", "presence-node", *self.chosen_target())
        elif self.target.endswith("-musl"):
            # Rust makes no shared library for a target that it links statically.
            flags, shared = ["--target", self.target], "-Ctarget-feature=-crt-static"
            files = self.cargo("cargo-zigbuild", "presence-node", *flags, RUSTFLAGS=shared)
        else:
            flags = ["--target", f"{self.target}.{GLIBC}"]
            files = self.cargo("cargo-zigbuild", "presence-node", *flags)
        return next(file for file in files if file.suffix in (".so", ".dylib", ".dll"))

    def module(self, folder: Path) -> Path:
        """A wheel of the Python module alone, in an empty folder."""
        flags = [*self.flags, *self.chosen_target()]
        if self.local:
            flags += ["--compatibility", "linux", "--auditwheel", "skip"]
        elif self.uses_zig:
            tag = "musllinux_1_2" if self.target.endswith("-musl") else "manylinux2014"
            # maturin calls zig in its own way, so here it and the addon would rebuild each other.
            apart = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "wheel"
            flags += ["--zig", "--compatibility", tag, "--auditwheel", "check"]
            flags += ["--target-dir", str(apart.resolve())]
        maturin("build", "--out", folder, *flags, *self.unwinder())
        (wheel,) = folder.glob("*.whl")
        return wheel

    def unwinder(self) -> list[str]:
        """glibc ends Python's daemon threads with libgcc's unwinder, on which zig's own crashes."""
        if not (self.uses_zig and self.target.endswith("-gnu")):
            return []
        libgcc = run(os.environ.get("CC", "cc"), ROOT, "-print-file-name=libgcc_s.so.1").strip()
        return ["--", f"-Clink-arg={libgcc}"]

    def chosen_target(self) -> list[str]:
        """Without the flag, cargo shares its builds with those of plain `cargo build`."""
        is_plain = self.target == host_target() and not self.uses_zig
        return [] if is_plain else ["--target", self.target]

    def cargo(self, tool: str, crate: str, *flags: str, **variables: str) -> list[Path]:
        """Builds a crate, and gives its files."""
        as_json = "--message-format=json-render-diagnostics"
        said = run(tool, ROOT, "build", *self.flags, "-p", crate, as_json, *flags, **variables)
        messages = map(json.loads, said.splitlines())
        artifacts = [it["filenames"] for it in messages if "filenames" in it]
        return [Path(name) for name in artifacts[-1]]

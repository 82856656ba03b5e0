"""The npm packages: one of JavaScript, and one of native files for each platform."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from links import relink
from native import NOTICE, ROOT, run
from targets import TARGETS, Platform

NODE = ROOT / "bindings/node"
MANIFEST: dict[str, Any] = json.loads((NODE / "package.json").read_text("utf-8"))
VERSION = MANIFEST["version"]


def for_platform(platform: Platform, addon: Path, command: Path, out: Path) -> Path:
    what = " ".join(filter(None, [platform.os, platform.cpu, platform.libc]))
    description = f"The addon and the command of arcane-presence, for {what}"
    manifest = {
        "name": platform.package,
        "description": description,
        **{key: MANIFEST[key] for key in ("version", "license", "engines")},
        "os": [platform.os],
        "cpu": [platform.cpu],
        **({"libc": [platform.libc]} if platform.libc else {}),
        # Yarn would keep it zipped, where no program can run.
        "preferUnplugged": True,
    }
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        program = stage / "native" / ("presence.exe" if platform.os == "win32" else "presence")
        program.parent.mkdir()
        shutil.copyfile(command, program)
        program.chmod(0o755)
        shutil.copyfile(addon, program.with_name(f"presence.{platform.os}-{platform.cpu}.node"))
        if platform.os == "linux":
            shutil.copy(NOTICE, stage)
        write(stage / "README.md", f"{description}. Install it with `arcane-presence`.\n")
        return pack(stage, manifest, out)


def main(out: Path, url: str | None) -> Path:
    # npm would ask the registry for any other, where the name may be somebody else's.
    names = [it.package for it in TARGETS.values() if tarball(it.package, out).exists()]
    if not names:
        sys.exit(f"{out} holds no platform's package of version {VERSION}; pack one first.")
    manifest = {**MANIFEST, "optionalDependencies": dict.fromkeys(sorted(names), VERSION)}
    manifest["files"] = [*MANIFEST["files"], "docs"]

    shipped = {f"docs/{file.name}": f"docs/{file.name}" for file in (ROOT / "docs").glob("*.*")}
    for file in (NODE / "lib").rglob("*.*"):
        shipped[file.relative_to(ROOT).as_posix()] = file.relative_to(NODE).as_posix()
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for source, place in shipped.items():
            (stage / place).parent.mkdir(parents=True, exist_ok=True)
            if source.endswith(".md"):
                text = (ROOT / source).read_text("utf-8")
                write(stage / place, relink(text, source, place, shipped, url))
            else:
                shutil.copyfile(ROOT / source, stage / place)
        # A registry shows this page without the files beside it, so the source's URL comes first.
        page = "docs/node.md"
        text = (ROOT / page).read_text("utf-8")
        write(stage / "README.md", relink(text, page, "README.md", {} if url else shipped, url))
        return pack(stage, manifest, out)


def tarball(name: str, out: Path) -> Path:
    return out / f"{name}-{VERSION}.tgz"


def write(file: Path, text: str) -> None:
    file.write_bytes(text.encode())


def pack(stage: Path, manifest: dict[str, Any], out: Path) -> Path:
    shutil.copy(ROOT / "LICENSE", stage)
    write(stage / "package.json", json.dumps(manifest, indent=2) + "\n")
    run("npm", stage, "pack", "--loglevel=error", "--offline", "--pack-destination", out)
    return tarball(manifest["name"], out)

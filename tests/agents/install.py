"""Installs the harnesses from npm: `install.py FOLDER pinned|latest`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from harnesses import HARNESSES, Harness

OLDEST_NODE = 24


def find_node() -> Path:
    if not shutil.which("node"):
        sys.exit(f"The harnesses need Node {OLDEST_NODE} or later, and PATH has no node.")
    asked = ["node", "-p", "process.versions.node + ' ' + process.execPath"]
    version, path = subprocess.check_output(asked, text=True).strip().split(" ", 1)
    if int(version.partition(".")[0]) < OLDEST_NODE:
        sys.exit(f"The harnesses need Node {OLDEST_NODE} or later, and {path} is {version}.")
    return Path(path).resolve()


def installed_version(folder: Path, harness: Harness) -> str | None:
    manifest = folder / "node_modules" / (harness.alias or harness.package) / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


def install(folder: Path, latest: bool) -> None:
    find_node()
    if not latest and all(installed_version(folder, it) == it.version for it in HARNESSES):
        return
    folder.mkdir(parents=True, exist_ok=True)
    packages = [
        f"{it.alias and f'{it.alias}@npm:'}{it.package}@{'latest' if latest else it.version}"
        for it in HARNESSES
    ]
    flags = ["--no-audit", "--no-fund", "--no-package-lock", "--save-exact"]
    subprocess.run(["npm", "install", "--prefix", folder, *flags, *packages], check=True)
    # Both versions of OpenCode claim this name.
    link = folder / "node_modules/.bin/opencode"
    link.unlink()
    link.symlink_to("../opencode-ai/bin/opencode.exe")


if __name__ == "__main__":
    if sys.argv[2:] not in (["pinned"], ["latest"]):
        sys.exit(__doc__)
    install(Path(sys.argv[1]), sys.argv[2] == "latest")

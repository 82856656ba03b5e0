"""The files in dist/, and a user who has no Rust. `make dist` builds the files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
WINDOWS = sys.platform == "win32"


def only(pattern):
    (file,) = DIST.glob(pattern)
    return file


def tarballs():
    """npm's main package and this platform's, which NPM_PLATFORM names if there are several."""
    platform = os.environ.get("NPM_PLATFORM", "[a-z]*")
    return [only("arcane-presence-[0-9]*.tgz"), only(f"arcane-presence-{platform}-[0-9]*.tgz")]


class User:
    """An empty folder and a scratch home, with Node and the system's shells on PATH."""

    def __init__(self, root):
        self.root, self.home, self.folder = root, root / "home", root / "shop"
        for folder in (self.home, self.folder, root / "bin"):
            folder.mkdir()
        if WINDOWS:
            tools = [Path(shutil.which(it)).parent for it in ("node", "cmd", "powershell")]
        else:
            # Their own folders may hold Rust too.
            tools = [root / "bin"]
            for name in ("node", "npm", "npx", "sh"):
                (root / "bin" / name).symlink_to(shutil.which(name))
        system = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
        self.environment = {
            **{name: os.environ[name] for name in system if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(self.home)),
            "PATH": os.pathsep.join(map(str, tools)),
        }
        assert not shutil.which("cargo", path=self.environment["PATH"])

    def run(self, program, *arguments, stdin="", **variables):
        environment = {**self.environment, **variables}
        done = subprocess.run(
            [shutil.which(program, path=self.environment["PATH"]) or program, *arguments],
            cwd=self.folder,
            env=environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install_hooks(self, *presence):
        assert "Copied this program" in self.run(*presence, "hooks", "install", "copilot")

    def check_hooks(self):
        """The installed line reports, with no Python or Node to be found."""
        settings = json.loads((self.home / ".copilot/hooks/presence.json").read_text("utf-8"))
        (hook,) = settings["hooks"]["userPromptSubmitted"]
        payload = json.dumps({"sessionId": "s1", "cwd": str(self.folder)})
        shell, key = ("powershell", "powershell") if WINDOWS else ("sh", "bash")
        self.run(shell, "-c", hook[key], stdin=payload, PATH="")
        (copy,) = self.home.glob(".arcane/presence-bin/presence*")
        (entry,) = json.loads(self.run(copy, "ls", "--entries", PATH=""))
        assert (entry["key"], entry["record"]["status"]) == ("copilot:s1", "working")

"""Takes examples out of a page, and runs them."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def examples(page, language):
    """Each block in a language, with the text block that follows it, if any: what it prints."""
    pattern = rf"```{language}\n(.*?)```\n(?:```text\n(.*?)```)?"
    found = re.findall(pattern, (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found, f"{page} has no {language} block"
    return found


def blocks(page, language):
    return [source for source, _ in examples(page, language)]


def run(home, *command):
    """Runs an example in a scratch home: its output, and whether it made a store there."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    done = subprocess.run(
        command, cwd=home, env=environment, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, (home / ".arcane/presence/presence.db").exists()

"""The build backend. It builds the command too, which maturin alone would leave out."""

import subprocess
import sys
from pathlib import Path

from maturin import build_editable  # type: ignore[import-untyped]

__all__ = ["build_editable", "build_sdist", "build_wheel"]

PACK = Path(__file__).resolve().parents[3] / "scripts/pack"


def pack(folder: str, *arguments: str) -> str:
    command = [sys.executable, "-B", "-X", "utf8", str(PACK), *arguments, "--out", folder]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return Path(done.stdout.strip()).name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return pack(wheel_directory, "wheel", "--local")


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return pack(sdist_directory, "sdist")

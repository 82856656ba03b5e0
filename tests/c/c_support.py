"""Compiling and running C programs against the staged library."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFILE = os.environ.get("C_PROFILE", "debug")
PREFIX = ROOT / "build/c" / PROFILE
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)
    assert done.returncode == 0, f"{command} gave {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def compile_c(program, *arguments):
    lib = PREFIX / "lib"
    link = [f"-I{PREFIX}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lpresence", "-pthread"]
    run(os.environ.get("CC", "cc"), "-g", *WARNINGS, *arguments, *link, "-o", program)
    return program


def scratch_env(home, **more):
    """An environment with nothing of the user's in it."""
    sanitizers = "detect_leaks=1:max_allocation_size_mb=16:quarantine_size_mb=16"
    return {"PATH": os.environ["PATH"], "HOME": str(home), "ASAN_OPTIONS": sanitizers, **more}


def run_in(home, *command, **options):
    return run(*command, cwd=home, env=scratch_env(home), **options)

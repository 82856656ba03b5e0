"""Tests the Python, Node and C bindings on the system that runs this.

    bindings.py BUILT [compile] [python] [node] [together]

BUILT is where `cargo build --workspace` left its files, such as target/debug. With no part named,
all are run. It needs pytest, `node` on PATH, and for `compile` a C compiler that takes GCC's flags.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAGE = ROOT / "build/bindings"
WINDOWS = sys.platform == "win32"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-rsfE", "-m", "not full"]
# It packs and installs the package, with Unix's tools.
PACKAGE_TEST = "package.test.mjs"


def library(built, name):
    names = [f"{name}.dll", f"lib{name}.dylib", f"lib{name}.so"]
    found = [built / it for it in names if (built / it).exists()]
    return found[0] if found else sys.exit(f"{built} has none of {', '.join(names)}")


def run(*command, **options):
    """Whether it succeeded. Its output passes through us, as Node under Wine needs."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, **pipes, **options) as child:
        child.stdin.close()
        for line in child.stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.flush()
    return child.returncode == 0


def compile_c(built):
    """Leaves the programs beside the library, where Windows looks for it."""
    folder = STAGE / "c"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shared = Path(shutil.copy(library(built, "presence"), folder))
    if shared.suffix == ".so":
        (folder / "libpresence.so.0").symlink_to(shared)
    compiler = os.environ.get("CC", "gcc" if WINDOWS else "cc")
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Iinclude"]
    link = [shared] if shared.suffix == ".dll" else [shared, f"-Wl,-rpath,{folder}"]
    # The other cases are written on fork, signals and descriptors.
    cases = [f"tests/c/cases/{name}.c" for name in ("harness", "calls", "typed")]
    return all(
        run(compiler, *flags, *sources, *link, "-o", folder / f"{name}.exe")
        for name, sources in [("demo", ["examples/c/demo.c"]), ("cases", cases)]
    )


def python_environment(built):
    site = STAGE / "python"
    shutil.rmtree(site, ignore_errors=True)
    others = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    # The default way to copy calls a function that Wine lacks.
    shutil.copytree(ROOT / "bindings/python/python", site, ignore=others, copy_function=shutil.copy)
    module = "_native.pyd" if WINDOWS else "_native.abi3.so"
    shutil.copy(library(built, "presence_python"), site / "presence" / module)
    return {**os.environ, "PYTHONPATH": str(site), "PYTHONUTF8": "1"}


def stage_addon(built):
    ask = ["node", "-p", "require('./bindings/node/lib/addon-name.js').addonName"]
    name = subprocess.run(ask, cwd=ROOT, input="", capture_output=True, text=True, check=True)
    addon = ROOT / "bindings/node/native" / name.stdout.strip()
    addon.parent.mkdir(exist_ok=True)
    # macOS kills a process that loads a library which was overwritten in place.
    addon.unlink(missing_ok=True)
    shutil.copy(library(built, "presence_node"), addon)


def test_python(built):
    return run(*PYTEST, "bindings/python/tests", env=python_environment(built))


def test_node(built):
    stage_addon(built)
    print(f"Left out: {PACKAGE_TEST}, which `make check-node` runs on Linux.", flush=True)
    files = sorted((ROOT / "bindings/node/test").glob("*.test.mjs"))
    chosen = [file for file in files if file.name != PACKAGE_TEST]
    return run("node", "--test", "--test-reporter=spec", *chosen)


def test_together(built):
    stage_addon(built)
    return run(*PYTEST, "tests/platforms", env=python_environment(built))


PARTS = {"compile": compile_c, "python": test_python, "node": test_node, "together": test_together}


def main():
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= PARTS.keys():
        sys.exit(__doc__)
    built = Path(sys.argv[1]).resolve()
    failed = [name for name in sys.argv[2:] or PARTS if not PARTS[name](built)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

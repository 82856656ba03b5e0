"""A release's own tests and examples pass on today's packages."""

import os
import re
import sys

import pytest
from c_support import PROFILE, ROOT, WARNINGS, run, scratch_env

pytestmark = pytest.mark.full


def run_pytest(tree, *paths, without=()):
    deselected = [f"--deselect={test}" for test in without]
    run(sys.executable, "-m", "pytest", "-q", "--rootdir=.", *paths, *deselected, cwd=tree)


def test_c(upgraded):
    suites = [f"tests/c/test_c_{name}.py" for name in ["cases", "conformance", "docs", "abi"]]
    # It forbids new functions. test_every_c_function_is_exported allows them.
    run_pytest(upgraded, *suites, without=["tests/c/test_c_abi.py::test_only_the_api_is_exported"])


def test_every_c_function_is_exported(upgraded):
    released = set(re.findall(r"(\w+)\(", (upgraded / "tests/api/c-functions.txt").read_text()))
    lib = upgraded / "build/c" / PROFILE / "lib"
    for library, which in ("so", "--dynamic"), ("a", "--extern-only"):
        symbols = run("nm", which, "--defined-only", lib / f"libpresence.{library}").split()
        assert released - set(symbols) == set()


def test_python(upgraded):
    without = [
        # These build or read the release's own package.
        "test_install.py",
        "test_types.py::test_signatures_match_the_committed_listing",
        # It measures resident memory, which grows without a leak. Today's test of that name runs.
        "test_memory.py::test_calls_leak_nothing",
    ]
    folder = "bindings/python/tests"
    run_pytest(upgraded, folder, without=[f"{folder}/{test}" for test in without])


def test_node(upgraded):
    without = [
        # These build or read the release's own package.
        "npm installs it from a git URL",
        "the root manifest",
        # It forbids additions. test_released_listings.py allows them.
        "the signatures are those in tests/api",
        # Its measure moves as V8 resizes its heap. Today's test of that name runs.
        r"\d+ calls leak no memory",
    ]
    files = sorted(upgraded.glob("bindings/node/test/*.test.mjs"))
    # Node runs a test if the pattern matches any ancestor, and all have one named <root>.
    chosen = f"--test-name-pattern=^(?!<root>|{'|'.join(without)})"
    output = run("node", "--test", "--test-reporter=tap", chosen, *files, cwd=upgraded)
    counts = dict(re.findall(r"^# (pass|skipped) (\d+)$", output, re.M))
    assert int(counts["pass"]) > len(files) and int(counts["skipped"]) <= len(without)


def test_the_examples_of_the_readme_and_the_rust_page(upgraded):
    page = "tests/docs/test_readme.py"
    run_pytest(upgraded, page, without=[f"{page}::test_links"])


def compile_example(tree, source, program):
    prefix = tree / "build/c" / PROFILE
    link = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lpresence"]
    run("cc", "-std=c99", *WARNINGS, tree / "examples" / source, *link, "-o", program)
    return program


@pytest.fixture
def run_example(tmp_path):
    python = os.environ.get("PYTHONPATH", str(ROOT / "bindings/python/python"))
    env = scratch_env(tmp_path, PYTHONPATH=python)
    return lambda *command: run(*command, cwd=tmp_path, env=env)


def test_each_demo_tells_a_whole_life(upgraded, run_example, tmp_path):
    for command in [
        [compile_example(upgraded, "c/demo.c", tmp_path / "demo")],
        [sys.executable, upgraded / "examples/python/demo.py"],
        ["node", upgraded / "examples/node/demo.mjs"],
    ]:
        events = re.findall(r"^session\.(\w+)", run_example(*command), re.M)
        assert events == ["started", "needs_you", "stale", "resumed", "ended"], command


def test_three_languages_share_a_table(upgraded, run_example, tmp_path):
    lister = compile_example(upgraded, "shared/list.c", tmp_path / "list")
    output = run_example(upgraded / "examples/shared/demo.sh", lister, sys.executable)
    assert "process_exit" in output

"""Runs each test of cases/*.c in a process of its own."""

import functools
import re

import pytest
from c_support import ROOT, SANITIZERS, compile_c, run, scratch_env

SOURCES = sorted((ROOT / "tests/c/cases").glob("*.c"))
TEXT = "".join(source.read_text("utf-8") for source in SOURCES)
CASES = re.findall(r"^(TEST|PLAIN_TEST)\((\w+)\)", TEXT, re.MULTILINE)
TABLES = ["private", "shared"]
# A million calls take minutes on a debug build.
LONG = {"many_calls_leak_nothing"}


@pytest.fixture(scope="module")
def run_case(tmp_path_factory):
    """Runs a case once, and gives its output and the library's functions that it called."""
    folder = tmp_path_factory.mktemp("cases")
    # Linked lazily, a function is looked up at its first call, which the loader can log.
    sources = ["-std=c11", "-Wl,-z,lazy", *SOURCES]
    programs = {
        "TEST": compile_c(folder / "sanitized", *SANITIZERS, *sources),
        "PLAIN_TEST": compile_c(folder / "plain", *sources),
    }

    @functools.cache
    def run_case(kind, name, table):
        home, logs = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("loader")
        env = scratch_env(home, LD_DEBUG="bindings", LD_DEBUG_OUTPUT=str(logs / "log"))
        output = run(programs[kind], name, table, cwd=home, env=env)
        log = "".join(file.read_text() for file in logs.iterdir())
        program = re.escape(str(programs[kind]))
        return output, set(re.findall(rf"binding file {program} .*symbol `(presence_\w+)'", log))

    return run_case


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(kind, name, id=name, marks=[pytest.mark.full] if name in LONG else [])
        for kind, name in CASES
    ],
)
def test_case(run_case, kind, name, table):
    output, _ = run_case(kind, name, table)
    assert output == ""


def test_every_function_is_called(run_case):
    listed = set(re.findall(r"(\w+)\(", (ROOT / "tests/api/c-functions.txt").read_text()))
    short = [(kind, name) for kind, name in CASES if name not in LONG]
    called = [run_case(*case, table)[1] for case in short for table in TABLES]
    assert set().union(*called) == listed
    assert listed not in called, "the loader bound everything at the start, which shows nothing"

"""Runs each test of cases/*.c in a process of its own."""

import re

import pytest
from c_support import ROOT, SANITIZERS, compile_c, run_in

SOURCES = sorted((ROOT / "tests/c/cases").glob("*.c"))
TEXT = "".join(source.read_text("utf-8") for source in SOURCES)
CASES = re.findall(r"^(TEST|PLAIN_TEST)\((\w+)\)", TEXT, re.MULTILINE)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    return {
        "TEST": compile_c(folder / "sanitized", "-std=c11", *SANITIZERS, *SOURCES),
        "PLAIN_TEST": compile_c(folder / "plain", "-std=c11", *SOURCES),
    }


@pytest.mark.parametrize("table", ["private", "shared"])
@pytest.mark.parametrize(("kind", "name"), CASES, ids=[name for _, name in CASES])
def test_case(programs, tmp_path, kind, name, table):
    assert run_in(tmp_path, programs[kind], name, table) == ""


def test_every_function_is_called():
    listing = (ROOT / "tests/api/c-functions.txt").read_text()
    assert [name for name in re.findall(r"(\w+)\(", listing) if f"{name}(" not in TEXT] == []

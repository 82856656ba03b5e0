"""Each C block of the docs is a whole program, and prints the text block that follows it."""

import re

import pytest
from c_support import ROOT, SANITIZERS, compile_c, run_in

PAGE = (ROOT / "docs/c.md").read_text("utf-8")
EXAMPLES = re.findall(r"```c\n(.*?)```\s*(?:```text\n(.*?)```)?", PAGE, re.DOTALL)


@pytest.mark.parametrize(("source", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(tmp_path, source, printed):
    (tmp_path / "main.c").write_text(source, "utf-8")
    program = compile_c(tmp_path / "main", "-std=c99", *SANITIZERS, tmp_path / "main.c")
    assert run_in(tmp_path, program) == printed


def test_the_page_has_examples():
    assert len(EXAMPLES) >= 4

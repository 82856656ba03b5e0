"""The guide's programs print what it shows, and its report gives its record."""

import json
import sys
from datetime import datetime

import pytest
from docs_support import blocks, examples, run
from presence import Presence

EXAMPLES = examples("docs/guide.md", "python")


@pytest.mark.parametrize(("source", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(tmp_path, source, printed):
    assert run(tmp_path, sys.executable, "-c", source)[0] == printed


def test_the_report_gives_the_record():
    report, shown = blocks("docs/guide.md", "json")
    record = json.loads(shown)
    now = round(datetime.fromisoformat(record["started_at"][:-1] + "+00:00").timestamp() * 1000)
    with Presence(clock=lambda: now, mint=lambda: record["session"]) as table:
        assert list(table.report(report)["record"].items()) == list(record.items())

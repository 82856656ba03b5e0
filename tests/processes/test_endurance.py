"""A table that has been in use for a long time."""

import re
from pathlib import Path

import pytest
from world import body

pytestmark = pytest.mark.full

MEGABYTE = 1 << 20


def footprint(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    memory = int(re.search(r"RssAnon:\s+(\d+)", status)[1]) * 1024
    return memory, len(list(Path(f"/proc/{pid}/fd").iterdir()))


def churn(writer, numbers):
    """Sessions come and go, each under a new key, with ten reports in its life."""
    calls = []
    for n in numbers:
        calls.append(("report", body(task=f"Step {n}"), n // 10, writer.pid))
        calls += [("end_key", n // 10)] if n % 10 == 9 else []
    writer.flood(calls)
    for _ in calls:
        writer.result()


def test_a_hundred_thousand_reports_leave_everything_small(world, language):
    writer = world.table(language)
    # It never reads, which must cost the writer and the store nothing.
    sleeper = world.watcher("c")
    churn(writer, range(20_000))
    memory, descriptors = footprint(writer.pid)
    churn(writer, range(20_000, 100_000))
    later_memory, later_descriptors = footprint(writer.pid)

    assert later_descriptors == descriptors
    # V8 sizes its heap as it pleases; a leak of one record a report would be 60 MB.
    assert later_memory - memory < (24 if language == "node" else 1) * MEGABYTE
    assert sum(file.stat().st_size for file in world.store.iterdir()) < 8 * MEGABYTE
    assert sleeper.change()["event"] == "server.hello"
    world.assert_intact()

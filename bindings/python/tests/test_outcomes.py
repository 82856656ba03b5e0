"""How sessions end, and the history that keeps them."""

import asyncio
import sys
import time
from datetime import datetime, timedelta, timezone

import pytest
from locking import locked
from presence import Presence
from support import PATIENCE, START_MS, Clock, idle_child, raises, report
from systems import WINDOWS


def last(table):
    entry = table.history()[0]
    return entry["outcome"], entry["record"]["message"]


@pytest.mark.parametrize(
    ("exception", "outcome", "message"),
    [
        (KeyError("a secret"), "failed", "KeyError"),
        (BaseException(), "failed", "BaseException"),
        (KeyboardInterrupt(), "cancelled", "KeyboardInterrupt"),
        (asyncio.CancelledError(), "cancelled", "CancelledError"),
        (GeneratorExit(), "cancelled", "GeneratorExit"),
        (SystemExit(), "ok", "Before"),
        (SystemExit(0), "ok", "Before"),
        (SystemExit(2), "failed", "SystemExit"),
        (SystemExit("a reason"), "failed", "SystemExit"),
    ],
    ids=repr,
)
def test_an_exception_gives_the_outcome_and_goes_on(table, exception, outcome, message):
    with pytest.raises(BaseException) as caught, table.session(message="Before"):
        raise exception
    assert caught.value is exception
    assert last(table) == (outcome, message)
    assert [it["attention"] for it in table.board()] == ["failed"] * (outcome == "failed")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="exception groups came in Python 3.11")
def test_a_group_is_judged_by_its_worst_member(table):
    from builtins import BaseExceptionGroup as Group

    for members, expected in [
        ([KeyboardInterrupt(), Group("", [KeyError(), OSError()])], ("failed", "KeyError")),
        ([SystemExit(0), asyncio.CancelledError()], ("cancelled", "CancelledError")),
        ([SystemExit(0)], ("ok", None)),
    ]:
        with pytest.raises(Group), table.session():
            raise Group("", members)
        assert last(table) == expected


def test_a_stated_outcome_stands_whatever_leaves_the_block(table):
    with table.session() as me:
        assert me.end("failed", "Tests\nfail \ud83d")["message"] == "Tests fail \ufffd"
    assert last(table) == ("failed", "Tests fail \ufffd")
    with pytest.raises(KeyError), table.session() as me:
        me.end(message="Done")
        raise KeyError
    assert last(table) == ("ok", "Done")


def test_a_failure_to_end_is_raised_only_when_it_hides_nothing(tmp_path, monkeypatch):
    unraisable = []
    monkeypatch.setattr(sys, "unraisablehook", lambda it: unraisable.append(it.exc_value.code))
    with Presence.open(busy_timeout_ms=10) as table:
        first, second = table.session(), table.session()
        with locked(tmp_path / "store"):
            with pytest.raises(KeyError), first:
                raise KeyError
            with raises("store_busy"), second:
                pass
        assert unraisable == ["store_busy"]
        assert first.end("failed")["status"] == "done"


def test_a_parent_states_the_outcome_after_its_child_has_died(table):
    with idle_child() as child:
        row = table.session(pid=child.pid)
    assert last(table) == ("lost", None)
    assert row.end("cancelled", "Not needed")["session"] == row.ref
    assert last(table) == ("cancelled", "Not needed")
    assert row.end("failed") is None


def test_a_block_leaves_a_child_that_was_lost_long_ago_lost(make_table):
    clock = Clock()
    table = make_table(clock=clock)
    with idle_child() as child, table.session(pid=child.pid):
        child.kill()
        child.wait()
        assert last(table) == ("lost", None)
        clock.now += 2000
    assert last(table) == ("lost", None)


def test_end_session_takes_an_outcome(table):
    ref = table.report(report(), key="k")["record"]["session"]
    with raises("invalid_argument", "outcome", match="crashed"):
        table.end_session(key="k", outcome="crashed")
    assert table.end_session(key="k", outcome="failed", message="No disk")["message"] == "No disk"
    for target in ({"session": ref}, {"key": "k"}):
        assert table.wait(["succeeded", "failed"], timeout=PATIENCE, **target)["session"] == ref
    with raises("session_gone"):
        table.wait("succeeded", session=ref, timeout=PATIENCE)


@pytest.fixture
def in_tokyo(monkeypatch):
    if WINDOWS:  # A process cannot change its zone there.
        yield
        return
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_since_takes_each_form_of_a_time(make_table, in_tokyo):
    clock = Clock()
    table = make_table(clock=clock)
    for name in "abc":
        table.session(name=name).end()
        clock.now += 1
    text = table.history()[1]["record"]["ended_at"]
    aware = datetime.fromtimestamp(START_MS // 1000, timezone.utc) + timedelta(microseconds=1900)
    local = aware.astimezone()
    naive = local.replace(tzinfo=None)
    for since in (text, aware, local, naive, local.isoformat(), START_MS + 1, START_MS + 1.9):
        assert [it["name"] for it in table.history(since=since)] == ["c", "b"], since


def test_history_ms_says_how_long_history_lasts(make_table):
    clock = Clock()
    table = make_table(clock=clock, history_ms=1000)
    table.session().end()
    clock.now += 999
    assert len(table.history()) == 1
    clock.now += 2
    assert table.history() == []
    forgetful = make_table(clock=clock, history_ms=0)
    forgetful.session().end("failed")
    assert forgetful.history() == forgetful.board() == []

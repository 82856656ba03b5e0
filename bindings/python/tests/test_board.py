"""Names, parents, the board and alerts, as Python spells them."""

import asyncio
import json
import threading
import warnings

import pytest
from presence import Alerts, Presence, discover
from support import PATIENCE, Clock, arun, command, drain, git, raises, report, run
from systems import needs_git


def shown(table):
    return [(it["name"], it["attention"]) for it in table.board()]


def test_the_board_keeps_a_failure_and_a_finished_turn_until_they_are_seen(table):
    busy, done, broken = (table.session(name=name) for name in ("busy", "done", "broken"))
    done.update("idle"), broken.end("failed")
    assert shown(table) == [("broken", "failed"), ("done", "finished"), ("busy", None)]
    assert [table.mark_seen(it.ref) for it in (done, broken)] == [None, None]
    assert shown(table) == [("busy", None), ("done", None)]
    assert [it["record"]["session"] for it in table.entries()] == [busy.ref, done.ref]


def test_a_name_is_one_line_and_can_be_taken_away(table):
    me = table.session(name="a\nb \ud83d")
    assert shown(table) == [("a b \ufffd", None)]
    table.rename(me.ref, "😀" * 300)
    assert shown(table) == [("😀" * 256, None)]
    table.rename(me.ref, None)
    assert shown(table) == [(None, None)]


def test_an_unknown_ref_or_kind_is_quoted(table):
    for call in (table.mark_seen, lambda ref: table.rename(ref, "a")):
        with raises("not_found", match="nobody"):
            call("nobody")
    with raises("not_found", "parent", match="nobody"):
        table.session(parent="nobody")
    with raises("invalid_argument", "on", match="crashed"):
        table.alerts(["failed", "crashed"])
    assert table.board() == []


def test_a_child_process_finds_its_parent_and_its_name(monkeypatch):
    with Presence.open() as table, table.session(key="boss") as me:
        monkeypatch.setenv("ARCANE_PRESENCE_NAME", "worker")
        key = run(command("with Presence.open().session() as me: print(me.key)")).stdout.strip()
        [child] = table.history()
    assert (me.key, child["key"], child["name"], child["parent"]) == ("boss", key, "worker", me.ref)


def test_continuing_a_key_keeps_what_is_not_given(table):
    table.session(key="c", harness="codex", name="Wren", status="waiting", needs=["Approve"])
    [before] = table.entries()
    table.session(key="c", task="Go on")
    [after] = table.entries()
    assert (after["name"], after["record"]["task"]) == ("Wren", "Go on")
    for field in ("session", "status", "needs_you", "harness"):
        assert after["record"][field] == before["record"][field]


@needs_git
def test_a_report_keeps_the_commit_that_drift_compares(table, repository):
    me = table.session(repository, key="k")
    table.report({**discover(repository), "status": "idle"}, key="k")
    assert table.drift(me.ref)["reported"]["commit"] == git(repository, "rev-parse", "HEAD")
    git(repository, "commit", "-q", "--allow-empty", "-m", "Second")
    assert table.drift(me.ref)["agree"] is False


def test_an_agent_that_no_roster_has_is_a_warning_at_the_callers_line(table, repository):
    (repository / ".arcane").mkdir()
    roster = "schema_version: 2\nroster:\n  - { definition: developer, id: dev, name: Wren }\n"
    (repository / ".arcane/agents.yaml").write_text(roster)
    for call in (discover, table.session):
        with pytest.warns(UserWarning, match=r"\bid\b.*Wren.*name=") as caught:
            call(repository, agent="Wren")
        assert [it.filename for it in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert discover(repository, agent="dev")["agent"]["name"] == "Wren"
        with pytest.raises(UserWarning):
            table.session(repository, agent="Wren")
    assert len(table.entries()) == 1


def test_redaction_reaches_the_board_history_and_alerts(table):
    table.report(report("/srv/secret"), key="k")
    alerts = {redact: table.alerts("failed", settle=0, redact=redact) for redact in (False, True)}
    table.end_session(key="k", outcome="failed", message="No /srv/secret/a.py")
    for view in (table.board, table.history, lambda redact: alerts[redact].poll(PATIENCE)):
        assert "/srv/secret" in json.dumps(view(redact=False))
        assert "/a.py" in (hidden := json.dumps(view(redact=True))) and "secret" not in hidden


def test_by_default_only_a_need_that_lasts_two_seconds_alerts(make_table):
    clock = Clock()
    table = make_table(clock=clock)
    with table.alerts() as alerts:
        table.session().end("failed")
        me = table.session(name="Wren", status="waiting", needs=["Sign — it is due"])
        assert alerts.poll() is None
        clock.now += 2000
        [alert] = drain(alerts)
    assert (alert["kind"], alert["action"], alert["reason"]) == ("needs_you", "Sign", "it is due")
    assert (alert["session"], alert["entry"]["name"]) == (me.ref, "Wren")
    with raises("closed"):
        alerts.poll()


@pytest.mark.parametrize("on", ["blocked", ["blocked"], {"blocked", "failed"}])
def test_for_blocks_until_an_alert_and_ends_when_closed(table, on):
    me, kinds = table.session(), []
    alerts = table.alerts(on, settle=0.01)
    threading.Timer(0.02, me.update, ["blocked"]).start()
    for alert in alerts:
        kinds.append(alert["kind"])
        threading.Timer(0.02, alerts.close).start()
    assert kinds == ["blocked"]


@pytest.mark.parametrize("descriptor", [True, False])
def test_async_for_wakes_when_an_alert_has_settled(table, descriptor, monkeypatch):
    if not descriptor:
        monkeypatch.setattr(Alerts, "_descriptor", lambda _: None)

    async def main():
        me, kinds = table.session(status="blocked"), []
        steps = iter([lambda: me.update("idle"), lambda: me.end("failed"), table.close])
        async for alert in table.alerts(["blocked", "finished", "failed"], settle=0.05):
            kinds.append(alert["kind"])
            asyncio.get_running_loop().call_later(0.02, next(steps))
        return kinds

    assert arun(main()) == ["blocked", "finished", "failed"]

import enum
import json
import os
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from types import MappingProxyType

import presence
import pytest
from presence import Presence, diagnose, discover, validate_report
from support import PATIENCE, Clock, command, drain, git, raises, report, run
from systems import WINE, needs_git


def test_version_is_the_librarys():
    assert presence.__version__ == Presence().status()["version"]


@pytest.mark.full
def test_version_is_the_distributions():
    assert presence.__version__ == version("arcane-presence")


def test_keys_pids_and_revisions(table):
    first = table.report(report(), key="a", pid=os.getpid())["record"]
    second = table.report(report(), key="b")["record"]
    entries = {entry["key"]: entry for entry in table.entries()}
    assert (entries["a"]["pid"], entries["a"]["process"]) == (os.getpid(), "alive")
    assert (entries["b"]["pid"], entries["b"]["process"]) == (None, "unknown")
    assert entries["a"]["record"] == table.get(first["session"]) == first

    with raises("revision_conflict"):
        table.end_session(key="a", if_revision=2)
    assert table.end_session(key="a", if_revision=1)["status"] == "done"
    assert table.end_session(session=second["session"])["status"] == "done"
    with raises("not_found"):
        table.end_session(key="a")


def test_options_reach_the_table(make_table):
    clock = Clock()
    table = make_table(clock=clock, stale_after_ms=10, expire_after_ms=20, max_sessions=1)
    ref = table.report(report())["record"]["session"]
    with raises("too_many_sessions"):
        table.report(report("/other"))
    clock.now += 15.5
    assert table.get(ref)["stale"] is True
    clock.now += 10
    assert table.get(ref) is None


def test_results_belong_to_the_caller(table):
    record = table.report(report())["record"]
    record["agent"]["aliases"].clear()
    record["checkout"]["path"] = "/elsewhere"
    fresh = table.get(record["session"])
    assert (fresh["agent"], fresh["checkout"]) == (report()["agent"], report()["checkout"])


def test_every_form_of_a_body_reads_alike():
    Status = enum.Enum("Status", {"WORKING": "working"}, type=str)
    body = report(needs_you=[{"action": "Sign é", "reason": None}])
    text = json.dumps(body)
    forms = [
        "\ufeff" + text,
        bytearray(text.encode()),
        memoryview(text.encode()),
        OrderedDict(body),
        MappingProxyType(body),
        {**body, "status": Status.WORKING, "needs_you": tuple(body["needs_you"])},
    ]
    assert [validate_report(form) for form in forms] == [body] * len(forms)


@pytest.mark.parametrize("form", [dict, json.dumps, lambda b: json.dumps(b, ensure_ascii=False)])
@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("Done \ud83d", "Done \ufffd"),
        ("\ude00\ud83d!", "\ufffd\ufffd!"),
        ("\ud83d" + "\ude00", "😀"),
        ("x" * 255 + "😀😀", "x" * 255 + "😀"),
    ],
    ids=["half", "reversed", "pair", "cut"],
)
def test_half_an_emoji_loses_no_report(table, form, sent, kept):
    assert table.report(form(report(message=sent)))["record"]["message"] == kept
    assert table.session().update(message=sent)["message"] == kept


def test_a_clock_may_change_the_body_and_use_the_table():
    body = json.loads(json.dumps(report(task="t" * 200)))
    litter = []

    def clock():
        if litter:
            body.clear()
            litter.extend("?" * 199 + str(n) for n in range(9))
        return 0

    table = Presence(clock=clock, mint=lambda: f"ref-{len(table.entries())}")
    litter.append("")
    record = table.report(body)["record"]
    assert (record["task"], record["session"]) == ("t" * 200, "ref-0")


def test_threads_lose_no_report(make_table):
    # Under Wine a write is so slow that a thread may miss its turn for seconds.
    table = make_table(**{"busy_timeout_ms": PATIENCE * 1000} if WINE else {})
    watcher = table.watch(table.cursor())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: table.report(report(f"/srv/{n}")), range(200)))
    assert len({change["data"]["session"] for change in drain(watcher)}) == 200


def test_closing_is_repeatable_and_final(table):
    with table as entered:
        assert entered is table
    table.close()
    for call in (table.snapshot, table.watch, table.session, lambda: table.report(report())):
        with raises("closed"):
            call()


def test_another_process_shares_the_default_store(tmp_path):
    run(command("Presence.open(dialect='v1.23').report(BODY)"))
    with Presence.open() as table:
        assert [record["needs_you"] for record in table.snapshot()["sessions"]] == [[]]
        status = table.status()
    assert status["store"]["folder"] == str(tmp_path / "store")
    assert [reporter["binding"] for reporter in status["reporters"]] == ["python"]


def test_redaction_hides_the_path_in_every_view(table):
    table.report(report("/srv/secret", task="Edit /srv/secret/a.py"))
    for view in (table.snapshot, table.entries, lambda **k: table.watch(**k).poll()):
        assert "/srv/secret" in json.dumps(view())
        assert "/srv/secret" not in json.dumps(view(redact=True))


def test_discover_takes_every_kind_of_path(repository, monkeypatch):
    found = discover(repository, harness="codex")
    assert found["harness"] == "codex"
    assert found["checkout"] == {
        "path": str(repository),
        "branch": "main",
        "linked_worktree": False,
    }
    assert discover(bytes(repository)) == discover(str(repository))
    monkeypatch.chdir(repository)
    assert validate_report({**discover(), "status": "idle"})["checkout"] == found["checkout"]


@needs_git
def test_drift_follows_the_checkout(table, repository):
    with table.session(repository) as me:
        assert table.drift(me.ref)["agree"] is True
        git(repository, "switch", "-q", "-c", "other")
        drift = table.drift(me.ref)
    assert (drift["agree"], drift["current"]["branch"]) == (False, "other")


def test_folders_may_have_any_name(repository, tmp_path):
    checkout, store = repository.rename(tmp_path / "chêne 樫 🌳"), tmp_path / "dépôt 蔵"
    with Presence.open(store=store) as table, table.session(checkout.as_posix()) as me:
        assert table.status()["store"]["folder"] == str(store)
        assert (store / "presence.db").exists()
        record = table.wait("working", checkout=checkout / ".." / checkout.name, timeout=0)
        assert (record["session"], record["checkout"]["path"]) == (me.ref, str(checkout))
        assert record["repository"]["name"] == checkout.name
        me.update(task=f"Edit {checkout / 'a.py'}")
        assert tmp_path.name not in json.dumps(table.entries(redact=True))


def test_diagnose_places_every_fault():
    faults = diagnose('{"checkout": {\n"é": 1, "path": 7}}', kind="end")
    places = [(f["code"], f["pointer"], f["line"], f["column"], f["offset"]) for f in faults]
    assert places == [
        ("unknown_field", "/checkout/é", 2, 1, 15),
        ("invalid_field", "/checkout/path", 2, 17, 31),
    ]


def test_session_updates(table, repository):
    with table.session(repository, task="Migrate", spell="s", key="k", harness="cron") as me:
        (entry,) = table.entries()
        assert (entry["key"], entry["pid"], entry["record"]["session"]) == (
            "k",
            os.getpid(),
            me.ref,
        )
        assert (entry["record"]["status"], entry["record"]["harness"]) == ("working", "cron")

        record = me.update("waiting", spell=None, needs=["Approve — it drops", {"action": "Sign"}])
        assert (record["status"], record["task"], record["spell"]) == ("waiting", "Migrate", None)
        assert record["needs_you"] == [
            {"action": "Approve", "reason": "it drops"},
            {"action": "Sign", "reason": None},
        ]
        assert me.beat()["needs_you"] == record["needs_you"]
        assert me.update(status="working")["needs_you"] == []
    assert (table.entries(), me.end(), me.beat()) == ([], None, None)
    with raises("session_gone"):
        me.update(status="idle")


def test_an_exception_ends_the_session_and_goes_on(table):
    with pytest.raises(KeyError), table.session():
        raise KeyError
    assert table.entries() == []


def test_a_session_block_outlasts_its_table(table):
    with table.session() as me:
        table.close()
    with raises("closed"):
        me.update(status="idle")


def test_a_session_beats_by_itself(make_table):
    table = make_table(stale_after_ms=60)
    with table.session(heartbeat=False) as silent, table.session():
        assert table.wait("stale", session=silent.ref, timeout=PATIENCE)["stale"]
        for _ in range(PATIENCE * 100):
            if max(entry["revision"] for entry in table.entries()) > 2:
                return
            threading.Event().wait(0.01)
    pytest.fail("no beat came")


def test_a_report_soon_after_another_moves_the_deadline_exactly(make_table):
    clock = Clock()
    table = make_table(clock=clock)
    table.report(report())
    clock.now += 1_000
    ref = table.report(report())["record"]["session"]
    watcher = table.watch(table.cursor())
    clock.now += 89_999
    assert (table.get(ref)["stale"], drain(watcher)) == (False, [])
    clock.now += 1
    assert [change["event"] for change in drain(watcher)] == ["session.stale"]


def test_create_false_opens_only_a_store_that_is_there(tmp_path):
    with raises("not_found", "store"):
        Presence.open(create=False)
    assert not (tmp_path / "store").exists()
    Presence.open().close()
    with Presence.open(create=False) as table:
        assert table.report(report())["created"]
    with pytest.raises(TypeError, match=r"use Presence.open\(create="):
        Presence(create=False)

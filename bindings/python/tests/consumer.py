"""Checked by `mypy --strict`, never run. Each `type: ignore` is a mistake that must be caught."""

import asyncio
from datetime import datetime
from pathlib import Path

from presence import Presence, PresenceError, diagnose, discover, types, validate_report
from typing_extensions import assert_type


def report(table: Presence) -> None:
    body = validate_report({**discover(Path()), "status": "working", "task": None})
    assert_type(table.report(body, key="k", pid=1)["record"], types.Record)
    assert_type(table.report(b"{}"), types.Reported)
    assert_type(table.get("ref"), types.Record | None)
    assert_type(table.entries()[0]["record"]["needs_you"], list[types.Need])
    assert_type(table.wait(["idle", "needs_you"], timeout=1)["stale"], bool)
    assert_type(diagnose("{}", kind="end")[0]["line"], int)
    with table.session(task="t", needs=["a — b"]) as me:
        me.update(status="waiting", task=None, needs=[{"action": "a"}, "b"])
        me.update(needs=table.snapshot()["sessions"][0]["needs_you"])
        me.update(status="done")  # type: ignore[arg-type]
    body["status"] = "Working"  # type: ignore[typeddict-item]
    table.report(7)  # type: ignore[arg-type]
    table.wait(["finished"])  # type: ignore[list-item]


def dialects(dialect: types.Dialect) -> None:
    new = Presence.open(dialect="v1.23", clock=lambda: 0)
    assert_type(new.snapshot()["sessions"][0]["required_actions"], list[types.Need])
    assert_type(validate_report("{}", dialect="v1.23"), types.ReportV123)
    assert_type(Presence(dialect=dialect).sweep()[0]["data"]["session"], str)
    new.end("{}")["needs_you"]  # type: ignore[typeddict-item]
    Presence(stale_after_ms="1")  # type: ignore[call-overload]


async def follow() -> None:
    with Presence() as table, table.watch() as watcher:
        table.subscribe(lambda change: print(change["cursor"]))()
        assert_type(watcher.poll(), types.Change | None)
        for change in watcher:
            if change["event"] == "server.hello":
                assert_type(change["data"]["sessions"], list[types.Record])
        async for change in watcher:
            if change["event"] != "server.hello":
                assert_type(change["data"], types.Record)


async def orchestrate(table: Presence) -> None:
    with table.session(name="n", parent=None) as me, table.alerts("failed", settle=0) as alerts:
        task = asyncio.create_task(table.wait_async(["succeeded", "failed"], key=me.key))
        assert_type(await task, types.Record)
        async for alert in alerts:
            assert_type(alert["entry"]["outcome"], types.Outcome | None)
        me.end("cancelled", "Not needed")
        me.end("crashed")  # type: ignore[arg-type]
    assert_type(table.history(since=datetime.now())[0]["time_ms"]["waiting"], int)
    assert_type(table.board()[0]["terminal"], types.Terminal | None)
    table.alerts(["idle"])  # type: ignore[list-item]


def explain(error: PresenceError) -> str:
    assert_type(error.field, str | None)
    return error.to_dict()["error"]["code"]

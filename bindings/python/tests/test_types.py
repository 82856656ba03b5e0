import json
import sys
import typing
from pathlib import Path
from types import UnionType

from listing import listing
from presence import diagnose, discover, types, validate_end, validate_report
from support import ROOT, Clock, drain, report, run
from systems import on_linux


def test_signatures_match_the_committed_listing():
    committed = (ROOT / "tests/api/python.txt").read_text("utf-8")
    assert listing() == committed, "if the change is intended, run `make api-python`"


@on_linux("development tools")
def test_a_strict_consumer_type_checks():
    consumer = Path(__file__).with_name("consumer.py")
    cache = f"--cache-dir={ROOT / '.mypy_cache'}"
    assert "Success" in run([sys.executable, "-m", "mypy", "--strict", cache, consumer], 600).stdout


def fits(value, kind, record):
    """Whether `value` is exactly of the static type `kind`, in the dialect of `record`."""
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if isinstance(kind, typing.TypeVar):
        return fits(value, record, record)
    if origin is typing.Literal:
        return value in arguments
    if origin in (typing.Union, UnionType):
        return any(fits(value, choice, record) for choice in arguments)
    if origin is list:
        return type(value) is list and all(fits(item, arguments[0], record) for item in value)
    if not typing.is_typeddict(origin):
        return type(value) is kind
    fields = typing.get_type_hints(origin)
    return (
        type(value) is dict
        and origin.__required_keys__ <= value.keys() <= fields.keys()
        and all(fits(item, fields[key], record) for key, item in value.items())
    )


def test_documents_are_of_their_declared_types(make_table, repository, monkeypatch):
    monkeypatch.setenv("TMUX", "/tmp/tmux-1/default,1,0")
    monkeypatch.setenv("TMUX_PANE", "%3")
    for dialect, key, body_type, record_type in [
        ("v1.18", "needs_you", types.Report, types.Record),
        ("v1.23", "required_actions", types.ReportV123, types.RecordV123),
    ]:
        clock = Clock()
        table = make_table(dialect=dialect, clock=clock, auto_sweep=False)
        body = report(**{key: [{"action": "Sign", "reason": None}]})
        watcher, me = table.watch(), table.session(repository, needs=["a — b"])
        reported = table.report(body)
        clock.now += 100_000
        for value, kind in [
            (reported, types.Reported),
            (validate_report(body, dialect=dialect), body_type),
            (validate_end({"checkout": {"path": "/"}}), types.End),
            (discover(repository), types.Discovery),
            (diagnose("[]") + diagnose("{}"), list[types.Fault]),
            (table.sweep(), list[types.SessionEvent]),
            (table.entries(), list[types.Entry]),
            (table.snapshot(), types.Snapshot),
            (table.health(), types.Health),
            (table.status(), types.TableStatus),
            (table.drift(me.ref), types.Drift),
            (table.drift(reported["record"]["session"]), types.Drift),
            (table.board(), list[types.Entry]),
            (drain(table.alerts(settle=0)), list[types.Alert]),
            (me.end(), record_type),
            (table.history(), list[types.Entry]),
            (drain(watcher), list[types.Change]),
        ]:
            assert value and fits(value, kind, record_type), (kind, json.dumps(value))

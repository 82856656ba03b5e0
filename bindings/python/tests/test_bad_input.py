import copy
import itertools
import pickle
from collections import UserDict
from datetime import date, datetime
from pathlib import Path

import pytest
from presence import Presence, PresenceError, ValidationError, diagnose, discover, validate_report
from support import START_MS, arun, command, raises, report, run
from systems import WINDOWS, on_linux

NAN, HALF = float("nan"), "\ud83d"
BAD_TEXT = [7, b"bytes", HALF, "x" * 100_000]
BAD_COUNT = [True, -1, 1.5, "1", 10**30, NAN]
BAD_FLAG = [1, "yes", None]
# A name on Windows may hold half a pair.
BAD_PATH = [7, "a\0b", "x" * 100_000, *([] if WINDOWS else [HALF])]
BAD_TIMEOUT = [-1, NAN, True, "1", float("-inf")]
BAD_LINE = [7, b"bytes", "x" * 100_000]
BAD_END = {"outcome": ["OK", 0], "message": BAD_LINE}
BAD_TIME = ["yesterday", "", HALF, "x" * 100_000, True, -1, NAN, 1e300, 10**400, b"2027-12-04"]
BAD_WAIT = {
    "until": ["Idle", [], [1], None, itertools.repeat("idle")],
    "session": BAD_TEXT,
    "checkout": BAD_PATH,
    "after": BAD_TEXT,
    "timeout": BAD_TIMEOUT,
}


async def coroutine(_):
    pass


def circular():
    body = report()
    body["agent"]["aliases"].append(body)
    return body


@pytest.fixture
def untouched(table):
    """A table with one session, which the test must leave as it was."""
    table.report(report(), key="k")
    before = table.entries(), table.cursor()
    yield table
    assert (table.entries(), table.cursor()) == before


# A call, its good arguments, and bad values for each argument in turn.
ARGUMENTS = [
    (
        lambda _, **options: Presence(**options),
        {},
        {
            "dialect": ["v2", 1.18, None],
            "clock": [0],
            "mint": ["ref"],
            "stale_after_ms": BAD_COUNT,
            "expire_after_ms": BAD_COUNT,
            "max_sessions": BAD_COUNT,
            "busy_timeout_ms": BAD_COUNT,
            "history_ms": BAD_COUNT,
            "auto_sweep": BAD_FLAG,
        },
    ),
    (
        lambda _, **options: Presence.open(**options),
        {},
        {"store": BAD_PATH, "clock": [int], "create": BAD_FLAG},
    ),
    (
        lambda _, **options: discover(**options),
        {},
        {"cwd": BAD_PATH, "harness": ["Codex", 1], "agent": BAD_TEXT},
    ),
    (
        lambda _, **options: diagnose(**options),
        {"text": "{}"},
        {"text": [{}, None], "kind": ["event"], "dialect": ["1.23"]},
    ),
    (Presence.report, {"body": report()}, {"key": [*BAD_TEXT, ""], "pid": [*BAD_COUNT, 0]}),
    (Presence.end_session, {"key": "k"}, {"key": BAD_TEXT, "if_revision": BAD_COUNT}),
    (Presence.get, {}, {"ref": [*BAD_TEXT, None]}),
    (Presence.drift, {}, {"ref": BAD_TEXT}),
    (Presence.snapshot, {}, {"redact": BAD_FLAG}),
    (Presence.entries, {}, {"redact": BAD_FLAG}),
    (Presence.watch, {}, {"cursor": BAD_TEXT, "redact": BAD_FLAG}),
    (Presence.subscribe, {}, {"fn": [None, "print", coroutine]}),
    (lambda table, **options: table.watch().poll(**options), {}, {"timeout": BAD_TIMEOUT}),
    (Presence.wait, {"until": "idle", "timeout": 0}, BAD_WAIT),
    (lambda table, **it: arun(table.wait_async(**it)), {"until": "idle", "timeout": 0}, BAD_WAIT),
    (Presence.board, {}, {"redact": BAD_FLAG}),
    (Presence.history, {}, {"since": [*BAD_TIME, date.max, datetime.min], "redact": BAD_FLAG}),
    (Presence.mark_seen, {}, {"ref": [*BAD_TEXT, None]}),
    (Presence.rename, {"ref": "r", "name": "n"}, {"ref": BAD_TEXT, "name": BAD_LINE}),
    (
        Presence.alerts,
        {},
        {
            "on": ["idle", [], [1], None, itertools.repeat("failed")],
            "settle": [*BAD_TIMEOUT, None, float("inf")],
            "redact": BAD_FLAG,
        },
    ),
    (Presence.session, {}, {"name": BAD_LINE, "parent": BAD_TEXT}),
    (Presence.end_session, {"key": "k"}, BAD_END),
    (
        Presence.session,
        {},
        {"cwd": BAD_PATH, "key": BAD_TEXT, "pid": BAD_COUNT, "heartbeat": BAD_FLAG},
    ),
]


@pytest.mark.parametrize(
    ("call", "good", "name", "values"),
    [(call, good, *bad) for call, good, each in ARGUMENTS for bad in each.items()],
)
def test_a_bad_argument_is_named(untouched, call, good, name, values):
    for value in values:
        with raises("invalid_argument", name, match=name):
            call(untouched, **{**good, name: value})


def test_a_target_is_exactly_one(untouched):
    for target in ({}, {"session": "s", "key": "k"}):
        with raises("invalid_argument"):
            untouched.end_session(**target)
    with raises("invalid_argument"):
        untouched.wait("idle", key="k", checkout=".")


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match="Presence.open"):
        Presence(store="folder")


@pytest.mark.parametrize(
    ("body", "code", "field"),
    [
        (None, "invalid_field", None),
        (object(), "invalid_field", None),
        ("{'status': 'idle'}", "invalid_json", None),
        (b"", "invalid_json", None),
        (circular(), "invalid_json", None),
        ({**report(), 1: 2}, "invalid_json", None),
        (report(task=NAN), "invalid_field", "task"),
        (report(task=10**5000), "invalid_field", "task"),
        (report(task=b"bytes"), "invalid_field", "task"),
        (report(needs_you={"a"}), "invalid_field", "needs_you"),
        (report(Path("/srv")), "invalid_field", "checkout.path"),
        (report(task="é" * 40_000), "too_large", None),
        (report(task="\0" * 20_000), "too_large", None),
    ],
    ids=itertools.count(),
)
def test_a_bad_body_is_refused(untouched, body, code, field):
    with raises(code, field):
        untouched.report(body)


@pytest.mark.parametrize(
    "fields", [{"status": "done"}, {"task": 1}, {"needs": "Approve"}, {"needs": ["x"] * 21}]
)
def test_a_bad_update_is_refused(table, fields):
    with table.session() as me:
        cursor = table.cursor()
        for call in (me.update, table.session):
            with pytest.raises(ValidationError, match=next(iter(fields))):
                call(**fields)
        assert table.cursor() == cursor


def test_a_bad_end_leaves_the_session_to_be_ended(table):
    me = table.session()
    for name, values in BAD_END.items():
        for value in values:
            with raises("invalid_argument", name, match=name):
                me.end(**{name: value})
    assert me.end()["status"] == "done"


def test_a_dict_that_changes_while_it_is_read():
    class Meddling(UserDict):
        def __iter__(self):
            body.clear()
            return super().__iter__()

    body = report()
    body["agent"] = Meddling(body["agent"])
    with raises("missing_field", "repository"):
        validate_report(body)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("clock", value) for value in (None, "1", True, NAN, -1, 1e300, 10**400)]
    + [("mint", value) for value in (None, 7, b"ref", "", HALF, "taken")]
    + [(name, kind()) for name in ("clock", "mint") for kind in (KeyError, KeyboardInterrupt)],
    ids=itertools.count(),
)
def test_a_bad_callback_changes_nothing(make_table, name, outcome):
    good = {"clock": START_MS, "mint": "taken"}
    results = dict(good)

    def give(name):
        if isinstance(results[name], BaseException):
            raise results[name]
        return results[name]

    table = make_table(clock=lambda: give("clock"), mint=lambda: give("mint"))
    table.report(report())
    before = table.entries(), table.cursor()
    results[name] = outcome
    if isinstance(outcome, KeyboardInterrupt):
        with pytest.raises(KeyboardInterrupt):
            table.report(report("/new"))
    else:
        with raises("invalid_argument", name, match=name) as caught:
            table.report(report("/new"))
        assert caught.value.__cause__ is (outcome if isinstance(outcome, KeyError) else None)
    results.update(good)
    assert (table.entries(), table.cursor()) == before


@pytest.mark.parametrize(
    "call",
    [lambda t: t.report({}), lambda t: t.wait("idle", timeout=0), lambda t: t.drift("unknown")],
)
def test_errors_pickle_and_convert(call):
    with pytest.raises(PresenceError) as caught:
        call(Presence())
    error = caught.value
    field = {} if error.field is None else {"field": error.field}
    assert error.to_dict() == {"error": {"code": error.code, "message": str(error), **field}}
    for twin in (pickle.loads(pickle.dumps(error)), copy.copy(error)):
        assert (type(twin), twin.to_dict(), str(twin)) == (type(error), error.to_dict(), str(error))


@on_linux("cap on memory")
def test_huge_and_deep_input_is_refused_under_a_memory_cap():
    source = """
        import resource
        from presence import diagnose, validate_end, validate_report

        table = Presence.open()
        me = table.session(heartbeat=False)
        wide, deep, doubled = "é" * 100_000_000, [], ["x"]
        for _ in range(100_000):
            deep = [deep]
        for _ in range(50):
            doubled = [doubled, doubled]
        raw = b" " * 100_000_000
        texts = [wide, raw, memoryview(raw), "[" * 100_000, "[" * 60_000, '{"a":' * 100_000]
        values = [wide, deep, doubled, [None] * 12_500_000, {wide: 1}]

        with open("/proc/self/statm") as statm:
            cap = int(statm.read().split()[0]) * resource.getpagesize() + (32 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

        def code(call, *arguments, **options):
            try:
                call(*arguments, **options)
            except PresenceError as error:
                return error.code

        codes = {diagnose(text)[0]["code"] for text in texts}
        for call in (table.report, table.end, Presence().report, validate_report, validate_end):
            codes |= {code(call, text) for text in texts}
            codes |= {code(call, {**BODY, "task": value}) for value in values}
        for call in (me.update, table.session):
            codes |= {code(call, needs=[value]) for value in values}
        for call in (table.get, table.watch, table.wait, table.session, table.drift):
            codes.add(code(call, wide))
        print(*sorted(codes), len(table.entries()))
    """
    assert run(command(source)).stdout == "invalid_argument invalid_json too_large 1\n"

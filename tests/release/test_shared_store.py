"""A release's command and today's code, at work on one store."""

import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from c_support import ROOT, compile_c, run
from holders import locked
from hooking import (
    ASKING,
    BEAT,
    Hooks,
    inbox,
    journal,
    journalled,
    key,
    prompt,
    request,
    result,
    state_of,
    states,
    turn,
    turns,
)
from presence import Presence
from world import World, body

pytestmark = pytest.mark.full

SIDES = ["release", "today"]


@pytest.fixture
def commands(source, target):
    # Cargo knows a workspace's crates by relative path and age, so in a folder that today's
    # builds use it would take theirs for these.
    folder = target / f"released-{source.name}"
    run("cargo", "build", "--locked", "-p", "presence-cli", "--target-dir", folder, cwd=source)
    return {"release": folder / "debug/presence", "today": target.parent / "debug/presence"}


@pytest.fixture
def world():
    with tempfile.TemporaryDirectory() as home:
        home = Path(home).resolve()
        world = World(home, compile_c(home / "driver", ROOT / "tests/c/driver.c"))
        yield world
        world.close()


@pytest.fixture
def hooks(world, commands):
    return {side: Hooks(world, program) for side, program in commands.items()}


@pytest.fixture
def command(world, commands):
    def output(side, *arguments, **options):
        done = world.command(*arguments, program=commands[side], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output


def stored_format(world):
    return world.sql("PRAGMA user_version")[0][0]


def assert_both_see(world, command, histories):
    """Today's side looks first, since the release knows nothing of an inbox."""
    entries = world.table("c").entries()
    found = {name: (state_of(it["record"]), it["revision"]) for name, it in entries.items()}
    assert found == {name: (journalled(it)[-1], len(it)) for name, it in histories.items()}
    for side in SIDES:
        listed = json.loads(command(side, "ls", "--json"))["sessions"]
        assert listed == [entry["record"] for entry in entries.values()], side
    assert journal(world) == {name: journalled(it) for name, it in histories.items()}
    assert list(world.store.glob("damaged-*")) == [] == inbox(world)
    assert not (world.store / "hook-failure").exists()
    assert world.sql("PRAGMA integrity_check") == [("ok",)]


def test_the_two_commands_write_different_formats(world, command):
    command("release", "report", "--status", "idle")
    released = stored_format(world)
    command("today", "report", "--status", "idle")
    assert released == 1000 < stored_format(world)


@pytest.mark.parametrize("creator", SIDES)
def test_writing_at_the_same_time_loses_nothing(world, command, hooks, creator):
    command(creator, "report", "--status", "idle", "--key", "first")
    steps, reports = turns(5), 30

    def with_the_command(side):
        for number in range(reports):
            command(side, "report", "--file", "-", "--key", side, input=body(task=str(number)))

    def with_the_library(language):
        table = world.table(language)
        for number in range(reports):
            table.call("report", body(task=str(number)), language)
            table.entries()

    with ThreadPoolExecutor(5) as pool:
        work = [pool.submit(with_the_command, side) for side in SIDES]
        work += [pool.submit(with_the_library, language) for language in ["c", "python"]]
        work.append(pool.submit(hooks["today"].send_all, "a", steps))
        for each in work:
            each.result()
    histories = dict.fromkeys([*SIDES, "c", "python"], [("working",)] * reports)
    assert_both_see(world, command, {**histories, "first": [("idle",)], key("a"): states(steps)})


@pytest.mark.parametrize("creator", SIDES)
@pytest.mark.parametrize("asker", SIDES)
def test_one_sides_need_is_cleared_only_by_its_own_result_on_the_other(
    world, command, hooks, creator, asker
):
    [answerer] = set(SIDES) - {asker}
    hooks[creator].send("a", prompt())
    hooks[asker].send("a", request())
    hooks[answerer].send("a", result(command="another"))
    history = [("working",), ASKING, BEAT]
    assert_both_see(world, command, {key("a"): history})
    hooks[answerer].send("a", result())
    assert_both_see(world, command, {key("a"): [*history, ("working",)]})


@pytest.mark.parametrize("lost", ["folder", "database"])
def test_the_release_recreates_the_store_under_todays_handle(world, command, hooks, lost):
    steps = turn(0)
    with Presence.open(store=world.store) as table:
        table.hook("claude-code", hooks["today"].payload("before", request()))
        watcher = table.watch(table.cursor())
        shutil.rmtree(world.store) if lost == "folder" else world.database.unlink()
        hooks["release"].send_all("a", steps[:2])
        assert stored_format(world) == 1000

        # Its hashes must be keyed with the new store's secret, even without the lock.
        with locked(world):
            for event, _ in steps[2:5]:
                table.hook("claude-code", hooks["today"].payload("a", event))
            assert len(inbox(world)) == 3
        table.report(body(), key="library")
        assert watcher.poll()["event"] == "server.hello"
        hooks["release"].send_all("a", steps[5:])
        assert_both_see(world, command, {key("a"): states(steps), "library": [("working",)]})


def test_todays_hooks_are_deferred_on_a_store_that_only_the_release_has_opened(
    world, command, hooks
):
    for session in ["same", "other"]:
        hooks["release"].send(session, request())
    with locked(world):
        hooks["today"].send("same", result())
        hooks["today"].send("other", result(command="another"))
        hooks["today"].send("new", request())
    # The release goes on working beside an inbox, and leaves it alone.
    command("release", "report", "--status", "idle", "--key", "report")
    assert len(inbox(world)) == 3 and stored_format(world) == 1000

    histories = {
        key("same"): [ASKING, ("working",)],
        key("other"): [ASKING, BEAT],
        key("new"): [ASKING],
        "report": [("idle",)],
    }
    assert_both_see(world, command, histories)
    hooks["release"].send("new", result(command="another"))
    hooks["release"].send("new", result())
    histories[key("new")] += [BEAT, ("working",)]
    assert_both_see(world, command, histories)

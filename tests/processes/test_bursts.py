"""Many hooks at one moment."""

import os

import pytest
from hooking import ASKING, BEAT, assert_applied_once, request, result


def sizes(quick, full):
    return pytest.mark.parametrize("count", [quick, pytest.param(full, marks=pytest.mark.full)])


def ask_and_answer(world, hooks, count):
    sessions = range(count)
    hooks.send_at_once(sessions, request())
    # Nobody reads in between, so these may find the requests still in the inbox.
    hooks.send_at_once(sessions[::2], result())
    hooks.send_at_once(sessions[1::2], result(command="another"))
    expected = {n: [ASKING, BEAT if n % 2 else ("working",)] for n in sessions}
    assert_applied_once(world, expected)


@sizes(30, 200)
def test_no_hook_of_a_burst_is_lost(world, hooks, count):
    world.table("c").finish()
    ask_and_answer(world, hooks, count)


@sizes(30, 200)
def test_a_burst_lands_on_a_store_that_does_not_exist_yet(world, hooks, count):
    ask_and_answer(world, hooks, count)


@sizes(10, 50)
def test_no_hook_is_lost_while_every_core_is_busy(world, hooks, count):
    world.table("c").finish()
    for _ in os.sched_getaffinity(0):
        world.start("sh", "-c", "echo 0; while :; do :; done").answer()
    ask_and_answer(world, hooks, count)

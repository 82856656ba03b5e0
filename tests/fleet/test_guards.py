"""What one machine cannot do to another."""

import shutil

import pytest
from engines import BELL, Refused, key
from machines import Machine
from support import until
from teams import settled

pytestmark = pytest.mark.full


def test_a_writer_cannot_touch_anothers_keys(fleet, engine):
    witness, needs = settled(fleet)
    head, rows, log = (key(fleet.build.node, it) for it in ("head", "rows", "log"))
    own = key("ci:spare", "rows")
    assert engine.call("HSET", own, "a", "b", user="ci") == 1
    script = engine.call("SCRIPT", "LOAD", "return redis.call(unpack(ARGV))", user="ci")
    assert engine.call("EVALSHA", script, 0, "DEL", own, user="ci") == 1

    forbidden = [
        ["HSET", rows, "forged", "{}"],
        ["HSET", key("ci2:runner", "rows"), "forged", "{}"],
        ["HSET", "unrelated", "a", "b"],
        ["DEL", rows],
        ["PEXPIRE", head, 1],
        ["XADD", log, "*", "ref", "forged"],
        ["PUBLISH", "unrelated", "a"],
    ]
    # The laptop's user may read every machine, and still writes only its own.
    for user in "ci", "ann":
        for command in forbidden + [["HKEYS", rows], ["HMGET", head, "owner"]] * (user == "ci"):
            with pytest.raises(Refused, match="NOPERM"):
                engine.call(*command, user=user)
            with pytest.raises(Refused, match="(?i)permission|can't (access|run|publish)"):
                engine.call("EVALSHA", script, 0, *command, user=user)
        for command in ["FLUSHALL"], ["KEYS", "*"], ["ACL", "LIST"], ["SCRIPT", "FLUSH"]:
            with pytest.raises(Refused, match="NOPERM"):
                engine.call(*command, user=user)
    for command in ["SCAN", 0], ["SUBSCRIBE", BELL]:
        with pytest.raises(Refused, match="NOPERM"):
            engine.call(*command, user="ci")
    witness.concludes(needs)


def test_a_writer_is_told_that_it_may_not_read(fleet):
    done = fleet.runner.attempt("ls", "--fleet")
    assert (done.returncode, done.stdout) == (1, "") and "grant ci --reader" in done.stderr


def test_a_false_bell_causes_no_event(fleet, engine):
    witness, needs = settled(fleet)
    before, lines = len(witness.changes.lines()), len(witness.board.follower.lines())
    for payload in fleet.build.node, "nobody:nothing", "", "*", b"\xff\x1b[2J", "a" * 100_000:
        assert engine.call("PUBLISH", BELL, payload, user="ci") >= 3
    witness.concludes(needs)
    last = [(it, "session.started") for it in (None, "build", "ci:runner")]
    assert witness.events(before) == dict.fromkeys(last, 1)
    assert not any(line["missing"] for line in witness.board.follower.lines()[lines:])


def test_a_second_owner_of_a_name_is_refused(fleet, engine):
    witness, needs = settled(fleet)
    twin = Machine(fleet.folder, "twin")
    done = twin.try_to_join(f"redis://ci@127.0.0.1:{engine.port}", "ci", name="runner")
    assert done.returncode == 1 and "runner" in done.stderr
    assert twin.fleet() is None

    # As when an image with the settings in it is started twice.
    twin.store.mkdir(parents=True, exist_ok=True)
    shutil.copy(fleet.runner.store / "fleet.json", twin.store)
    twin.follow("fleet", "mirror")
    twin.ask("twin")
    until(lambda: "another" in str(twin.fleet()["mirror"]))
    assert not twin.fleet()["mirror"]["up"] and "twin" not in engine.contents()
    twin.presence("fleet", "leave")
    witness.concludes(needs)
    assert witness.board.removed() == []

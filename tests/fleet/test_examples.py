"""The examples of docs/fleet.md and of the manifest, moved to loopback."""

import json
import re
import shlex
import shutil

import pytest
from clients import Screen, Server
from engines import server
from machines import Machine
from support import ROOT, free_port, until

pytestmark = pytest.mark.full

PAGE = (ROOT / "docs/fleet.md").read_text("utf-8")
# This fails when the page gains an example, which must then be run too.
SSH_BUILD, SSH_LAPTOP, START, GRANT, JOIN_BUILD, JOIN_LAPTOP, CI = re.findall(
    r"^```sh\n(.*?)^```", PAGE, re.S | re.M
)


def run(machine, example, code=0):
    done = machine.run("bash", "-e", "-o", "pipefail", "-c", example)
    assert done.returncode == code, done.stderr
    return done.stdout


def look(laptop, example):
    """Runs an example that ends in `top`, which needs a terminal."""
    *first, top = example.splitlines()
    listing = run(laptop, "\n".join(first))
    screen = Screen(laptop, "bash", "-c", top)
    screen.shows("Migrate the orders table", "waiting", "build")
    assert "Approve the plan" in listing
    return screen


def test_the_page_over_ssh(team):
    team.over_ssh()
    run(team.laptop, "ssh build presence --version")
    run(team.build, SSH_BUILD)
    look(team.laptop, SSH_LAPTOP)


def test_the_page_on_an_engine(team):
    host, port = Machine(team.folder, "host"), free_port()

    def moved(example):
        return example.replace("engine.example", "localhost").replace("6380", str(port))

    host.install("valkey-server", f'exec {shlex.quote(server())} "$@" --bind 127.0.0.1')
    host.install("valkey-cli", f'exec {shlex.quote(server().removesuffix("server"))}cli "$@"')
    log = host.home / "log"
    with open(log, "w") as file:
        engine = host.spawn("bash", "-ec", moved(START), stdout=file, stderr=file)
    until(lambda: "Ready to accept" in log.read_text() or engine.poll() is not None)
    assert engine.poll() is None, log.read_text()
    assert run(host, moved(GRANT)).split() == ["OK"] * 3

    for machine, user in (team.build, "build"), (team.laptop, "me"):
        for name in "engine.pem", f"{user}.password":
            shutil.copy(host.home / name, machine.home)
    run(team.build, moved(JOIN_BUILD))
    team.build.mirror()
    screen = look(team.laptop, moved(JOIN_LAPTOP))

    shutil.copy(host.home / "engine.pem", team.runner.home)
    secret = (host.home / "build.password").read_text().strip()
    team.runner.env |= {"FLEET_PASSWORD": secret, "JOB_ID": "7"}
    team.runner.install("make", "exit 2")
    run(team.runner, moved(CI), code=2)
    screen.shows("Nightly tests", "failed", "build:job-7")


def test_the_manifests_examples(team, engine):
    operations = json.loads((ROOT / "schemas/manifest.json").read_bytes())["operations"]
    grant, join, mirror, board, leave = (
        it["example"]["command"].replace("6379", str(engine.port))
        for it in operations
        if it["name"].startswith("fleet.")
    )
    engine.allow("ACL SETUSER default on nopass ~* &* +@all")
    laptop = team.laptop
    engine.allow(run(laptop, grant))
    run(laptop, join)
    run(laptop, mirror)
    [ref] = (entry["record"]["session"] for entry in laptop.board())
    assert ref in engine.contents()
    line = Server(laptop, *shlex.split(board)[1:]).get("/fleet/v1/board", "board-change")
    assert [entry["record"]["session"] for entry in line["entries"]] == [ref]
    run(laptop, leave)
    assert laptop.fleet() is None and ref not in engine.contents()

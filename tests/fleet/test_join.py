"""What `fleet join` accepts, and where a password may go."""

import hashlib
import select
import socket
import subprocess
from pathlib import Path

import family
import pytest
from engines import Cluster, Engine, password
from programs import program
from support import free_port, until
from teams import USERS, settled

pytestmark = pytest.mark.full

# It is not a loopback address, yet a connection to it would reach only the test's own listener.
ELSEWHERE = "0.0.0.0"


def refused(machine, code, url, user, *flags, **options):
    done = machine.try_to_join(url, user, *flags, **options)
    assert done.returncode == code, done.stderr
    assert not (machine.store / "fleet.json").exists()
    assert "swordfish" not in done.stdout + done.stderr
    return done.stderr


def certificate(folder, name, *options):
    command = [program("openssl", "openssl"), "req", "-x509", "-nodes", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", *options]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem"


@pytest.fixture
def tls(tmp_path):
    """An engine whose certificate is for `localhost` alone, from a scratch authority."""
    authority = certificate(tmp_path, "authority")
    signing = ["-CA", "authority.pem", "-CAkey", "authority.key"]
    signing += ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"]
    certificate(tmp_path, "server", *signing)
    port = free_port()
    files = [f"tls-cert-file {tmp_path}/server.pem", f"tls-key-file {tmp_path}/server.key"]
    engine = Engine(tmp_path / "engine", f"tls-port {port}", "tls-auth-clients no", *files)
    return engine, port, authority


def test_a_fleet_over_tls(team, tls):
    engine, port, authority = tls
    team.join(engine)
    for machine, scheme in zip(team.machines, ["rediss", "valkeys", "rediss"], strict=True):
        flags = ["--ca-file", f"../{authority.name}"]
        machine.join(port, USERS[machine.name], *flags, scheme=scheme, host="localhost")
    witness, needs = settled(team)
    clients = engine.call("CLIENT", "LIST").splitlines()
    assert all(f"laddr=127.0.0.1:{port} " in it for it in clients if "user=admin" not in it)
    witness.concludes(needs)


def test_an_untrusted_certificate_gets_no_password(team, tls):
    engine, port, authority = tls
    team.build.grant(engine, "build")
    stranger = certificate(team.folder, "stranger")
    engine.call("CONFIG", "RESETSTAT")
    for host, flags in [
        ("localhost", []),
        ("localhost", ["--ca-file", stranger]),
        ("127.0.0.1", ["--ca-file", authority]),
    ]:
        said = refused(team.build, 1, f"rediss://build@{host}:{port}", "build", *flags)
        assert "certificate" in said
    logins = engine.info("INFO", "commandstats")
    # The one login is that of this very question.
    assert logins["cmdstat_auth"].startswith("calls=1,") and "cmdstat_hello" not in logins


def test_a_failed_check_saves_nothing(team, engine):
    machine, address = team.build, f"127.0.0.1:{engine.port}"
    machine.grant(engine, "build")
    engine.allow(f"ACL SETUSER idle on >{password('idle')} +ping")
    assert "password" in refused(machine, 1, f"redis://build@{address}", "another")
    refused(machine, 1, f"redis://idle@{address}", "idle")
    engine.kill()
    assert address in refused(machine, 1, f"redis://build@{address}", "build")


def test_wrong_usage_makes_no_connection(team):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, machine = listener.getsockname()[1], team.build
        for url in f"redis://build@{ELSEWHERE}:{port}", f"valkey://build@0:{port}":
            assert "TLS" in refused(machine, 2, url, "build")
        for user in f"build:{password('build')}", f":{password('build')}", "a*":
            refused(machine, 2, f"redis://{user}@127.0.0.1:{port}", "build")
        refused(machine, 2, f"http://build:{password('build')}@127.0.0.1:{port}", "build")
        for name in "a:b", "a*", "{a}", "a b", "a" * 65:
            refused(machine, 2, f"redis://build@127.0.0.1:{port}", "build", name=name)
        assert not select.select([listener], [], [], 0)[0]


def test_a_plain_redirect_off_loopback_is_not_followed(team, tmp_path):
    settings = [
        f"cluster-announce-hostname {ELSEWHERE}",
        "cluster-preferred-endpoint-type hostname",
    ]
    cluster = Cluster(tmp_path, *settings, primaries=2, replicas=0)
    cluster.until_all(lambda nodes: nodes.count(f",{ELSEWHERE}") == 2)
    team.build.grant(cluster, "build")
    cluster.holder.call("CONFIG", "RESETSTAT")
    done = team.build.try_to_join(f"redis://build@127.0.0.1:{cluster.nodes[1].port}", "build")
    assert done.returncode != 0 and "TLS" in done.stderr
    assert team.build.fleet() is None
    # The one connection is that of this very question.
    assert cluster.holder.info()["total_connections_received"] == "1"


def test_the_password_is_only_in_the_settings(fleet, engine):
    witness, _ = settled(fleet)
    for pid in family.descendants():
        for part in "cmdline", "environ":
            assert b"swordfish" not in Path(f"/proc/{pid}/{part}").read_bytes()
    assert "swordfish" not in engine.contents()

    # A refused login is where an error might quote it.
    for user in USERS.values():
        engine.call("ACL", "SETUSER", user, "resetpass", ">another")
        engine.call("CLIENT", "KILL", "USER", user)
    until(witness.board.missing)
    for machine in fleet.machines:
        until(lambda machine=machine: machine.fleet()["mirror"]["error"])
        machine.presence("status")
        machine.attempt("ls", "--fleet")
        assert "swordfish" not in "".join(machine.printed)
        files = [it for it in machine.home.rglob("*") if it.is_file() and not it.is_symlink()]
        [settings] = [it for it in files if b"swordfish" in it.read_bytes()]
        assert settings == machine.store / "fleet.json"
        assert settings.stat().st_mode & 0o777 == 0o600


def test_a_running_view_takes_up_a_new_password(fleet, engine):
    witness, needs = settled(fleet)
    engine.call("ACL", "SETUSER", "ann", "resetpass", ">another")
    engine.call("CLIENT", "KILL", "USER", "ann")
    until(lambda: "password" in witness.board.missing().get("fleet", ""))
    url, flags = (
        f"redis://ann@127.0.0.1:{engine.port}",
        ["--name", "laptop", "--password-file", "-"],
    )
    fleet.laptop.presence("fleet", "join", url, *flags, stdin="another")
    witness.concludes(needs)


def test_grant_prints_one_line_with_only_a_hash(team):
    (team.laptop.home / "secret").write_text("swordfish\n")
    [line] = team.laptop.presence("fleet", "grant", "ci", "--password-file", "secret").splitlines()
    assert line.startswith("ACL SETUSER ci ") and "swordfish" not in line
    assert f"#{hashlib.sha256(b'swordfish').hexdigest()}" in line.split()
    assert team.laptop.attempt("fleet", "grant", "ci ~*").returncode == 2


def test_the_default_user_without_a_password_and_another_database(team, engine):
    engine.allow("ACL SETUSER default on nopass ~* &* +@all")
    for machine in team.machines:
        url = f"valkey://localhost:{engine.port}/3"
        machine.presence("fleet", "join", url, "--name", machine.name)
    team.flags, team.redaction = ["--fleet"], ["--redact"]
    team.ask_everywhere("first")
    team.agrees()
    assert list(engine.info("INFO", "keyspace")) == ["db3"]

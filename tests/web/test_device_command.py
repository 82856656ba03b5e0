"""`presence devices`, with good and bad input."""

import itertools
import json
import os
import re
import subprocess
from contextlib import suppress

import pytest
import zxingcpp
from rig import PATIENCE
from scenes import seconds
from signer import WEAK_KEYS, add, invitation, listed, new_key, pairing, public
from web_rig import WebServer


def refused(machine, *words):
    done = machine.run("presence", "devices", *words)
    assert done.returncode in (1, 2) and done.stdout == "", words
    assert done.stderr and "\x1b" not in done.stderr and "panicked" not in done.stderr
    return done.stderr


def test_add_ls_and_revoke(machine):
    assert listed(machine) == []
    first = add(machine, public(new_key()), name="Desk lamp")
    second = add(machine, public(new_key()), "--scopes", "titles,read,read", name="Téléphone")
    assert (first["scopes"], sorted(second["scopes"])) == (["read"], ["read", "titles"])
    assert listed(machine) == [first, second]
    text = machine.presence("devices", "ls")
    for device in first, second:
        [line] = (it for it in text.splitlines() if device["id"] in it)
        assert all(word in line for word in (device["name"], *device["scopes"]))
    assert json.loads(machine.presence("devices", "revoke", first["id"], "--json")) == first
    for id in first["id"], "", "../token", "\x1b[2J":
        refused(machine, "revoke", id)
    assert listed(machine) == [second]


def test_add_prints_the_id_as_text_too(machine):
    text = machine.presence("devices", "add", "--name", "Lamp", "--public-key", public(new_key()))
    assert listed(machine)[0]["id"] in text


def test_a_key_may_start_with_a_dash_or_be_padded(machine):
    keys = (public(new_key()) for _ in itertools.count())
    dashed, padded = next(it for it in keys if it.startswith("-")), next(keys)
    assert add(machine, dashed)["public_key"] == dashed
    assert add(machine, padded + "=")["public_key"] == padded


def test_a_key_is_added_once(machine):
    device = add(machine, key := public(new_key()))
    for spelling in key, key + "=":
        assert device["id"] in refused(machine, "add", "--name=x", f"--public-key={spelling}")
    assert listed(machine) == [device]


def test_add_refuses_a_bad_key_name_or_scope(machine):
    good = public(new_key())
    for key in *WEAK_KEYS, "", good[:-3], good + "AAAA", "+" * 43, "\x1b[2J":
        assert "key" in refused(machine, "add", "--name=x", f"--public-key={key}")
    for name in "", "n" * 65, "two\nlines", "\x1b]0;title\x07", "\x9b2J":
        assert "name" in refused(machine, "add", f"--name={name}", f"--public-key={good}")
    for scopes in "", "write", "read,write", "READ":
        words = ["--name=x", f"--public-key={good}", f"--scopes={scopes}"]
        assert "scope" in refused(machine, "add", *words)
    assert listed(machine) == []


def test_a_name_in_the_file_cannot_steer_the_terminal(machine):
    add(machine, public(new_key()), name="NAME")
    file = machine.store / "devices.json"
    file.write_text(file.read_text().replace('"NAME"', json.dumps("a\x1b[2J\x9b\u202eb")))
    for flags in [], ["--json"]:
        done = machine.run("presence", "devices", "ls", *flags)
        text = done.stdout + done.stderr
        assert text and not re.search("[\x1b\x9b\u202e]", text)


def test_the_store_flag(machine):
    store = machine.home / "other"
    server = WebServer(machine, store=store)
    url = invitation(machine, "--store", store)["url"]
    device = pairing(server, url.partition("#pair=")[2]).send().json
    assert json.loads(machine.presence("devices", "ls", "--json", "--store", store)) == [device]
    assert listed(machine) == []


def test_pair_links_to_the_running_server(clock, machine, server):
    made = invitation(machine)
    assert re.fullmatch(rf"{server.url}/#pair=[\w-]{{43}}", made["url"])
    assert (made["scopes"], seconds(made["expires_at"])) == (["read", "seen"], clock.now + 120)
    assert f"{server.url}/#pair=" in machine.presence("devices", "pair")


def test_pair_with_no_server_and_no_url_says_what_to_do(machine):
    assert "serve --web" in refused(machine, "pair")


def test_pair_takes_https_or_loopback(machine):
    for base, page in {
        "https://desk.example:8443": "https://desk.example:8443/",
        "https://desk.example/": "https://desk.example/",
        "https://desk.example/agents": "https://desk.example/agents/",
        "https://desk.example/agents/": "https://desk.example/agents/",
        "https://desk.example/a b\x1bc": "https://desk.example/a%20b%1Bc/",
        "http://localhost:8000": "http://localhost:8000/",
        "http://127.0.0.1:8000": "http://127.0.0.1:8000/",
        "http://[::1]:8000": "http://[::1]:8000/",
    }.items():
        assert invitation(machine, "--url", base)["url"].partition("#pair=")[0] == page


def test_pair_refuses_a_url_where_no_browser_could_sign(machine):
    for host in "desk.example", "192.0.2.1", "localhost.example", "127.0.0.1.example":
        assert "https" in refused(machine, "pair", f"--url=http://{host}").lower()
    bad = ["", "desk.example", "https://", "ftp://desk.example", "javascript:alert(1)"]
    bad += ["http://localhost@desk.example", "http://localhost:1@desk.example"]
    for url in *bad, "https://desk.example/#a", "https://desk.example/?a":
        refused(machine, "pair", f"--url={url}")
    refused(machine, "pair", "--url=https://desk.example", "--scopes=write")


def scanned(text):
    """What a camera reads from half blocks that are light on a dark ground."""
    lines = [line for line in text.splitlines() if re.search("[▀▄█]", line)]
    width, scale, margin = max(map(len, lines)), 4, 4
    rows = [[it in lit for it in line.ljust(width)] for line in lines for lit in ("▀█", "▄█")]
    blank = [[False] * width] * margin
    rows = [[False] * margin + row + [False] * margin for row in blank + rows + blank]
    pixels = b"".join(bytes(255 * it for it in row for _ in range(scale)) * scale for row in rows)
    image = memoryview(pixels).cast("B", (len(rows) * scale, len(rows[0]) * scale))
    return [code.text for code in zxingcpp.read_barcodes(image, try_invert=False)]


@pytest.mark.parametrize("base", ["https://desk.example:8443", f"https://{'a' * 60}.test/agents"])
def test_the_qr_code_is_the_link(machine, server, base):
    text = machine.presence("devices", "pair", "--url", base)
    [link] = re.findall(r"https://\S+#pair=[\w-]+", text)
    assert link.startswith(base) and scanned(text) == [link]
    assert pairing(server, link.partition("#pair=")[2]).send().status == 201


def test_in_a_terminal_the_qr_code_brings_its_own_colours(machine):
    ours, theirs = os.openpty()
    words = ["presence", "devices", "pair", "--url", "https://desk.example"]
    process, data = machine.start(*words, stdout=theirs, env={"TERM": "xterm-256color"}), b""
    os.close(theirs)
    with open(ours, "rb", 0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            data += chunk
    assert process.wait(PATIENCE) == 0
    text, white_on_black = data.decode(), "\x1b[38;5;231m\x1b[48;5;16m"
    assert all(it.startswith(white_on_black) for it in text.splitlines() if "█" in it)
    plain = re.sub(r"\x1b\[[\d;]*m", "", text)
    assert scanned(plain) == [re.search(r"https://\S+", plain)[0]]


def test_pair_warns_of_a_page_that_could_not_read(machine, server):
    said = [machine.run("presence", "devices", "pair", "--scopes", it) for it in ("titles", "read")]
    assert ["without read" in it.stderr for it in said] == [True, False]


def test_the_server_goes_on_when_nobody_reads_its_link(machine):
    reading, writing = os.pipe()
    os.close(reading)
    command = ["presence", "serve", "--web", "--port", "0"]
    process = machine.start(*command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert "listening on" in process.stderr.readline()
    assert invitation(machine)["url"].startswith("http://127.0.0.1:")

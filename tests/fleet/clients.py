"""A terminal for `top`, and a client for `serve`."""

import http.client
import json
from contextlib import suppress

from programs import program
from support import PATIENCE, checked, eventually, until


def row(text, word):
    found = [line for line in text.splitlines() if word in line]
    assert found, text
    return found[0]


class Screen:
    """A command in a tmux server of its own."""

    def __init__(self, machine, *command):
        self.machine = machine
        self.tmux("new-session", "-d", "-x", "160", "-y", "17", *command)

    def tmux(self, *words):
        done = self.machine.run(program("tmux", "tmux"), "-u", "-f/dev/null", "-Ssocket", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def text(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, word, *beside):
        def check():
            line = row(self.text(), word)
            assert [it for it in beside if it not in line] == [], line

        eventually(check)


class Server:
    def __init__(self, machine, *args):
        self.follower = machine.follow(*args)

        def announced():
            self.follower.lines()
            with suppress(FileNotFoundError):
                return json.loads((machine.store / "server.json").read_text())

        self.port = until(announced)["port"]
        self.token = (machine.store / "token").read_text().strip()

    def open(self, path, token=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        headers["Authorization"] = f"Bearer {token or self.token}"
        connection.request("GET", path, headers=headers)
        return connection.getresponse()

    def get(self, path, schema, **headers):
        response = self.open(path, **headers)
        assert response.status == 200
        return checked(schema, response.read())

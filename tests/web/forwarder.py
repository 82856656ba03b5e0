"""nginx, run from the recipe in docs/web.md, on loopback."""

import os
import socket
from pathlib import Path

from programs import program
from rig import PATIENCE, examples, until

CERTIFY = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
    -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1""".split()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def replaced(text, changes):
    for old, new in changes.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


class Nginx:
    """`url` ends in the prefix, with no slash. `certificate` is the PEM file to trust."""

    def __init__(self, machine, server, prefix=""):
        folder, self.port = machine.home / "nginx", free_port()
        folder.mkdir()
        self.url = f"https://127.0.0.1:{self.port}{prefix}"
        self.certificate, self.log = folder / "desk.pem", folder / "log"
        made = machine.run(*CERTIFY, "-keyout", folder / "desk.key", "-out", self.certificate)
        assert made.returncode == 0, made.stderr

        [recipe] = examples("web.md", "nginx")
        changes = {
            "listen 8443": f"listen 127.0.0.1:{self.port}",
            "desk.example": "localhost",
            ":27226": f":{server.port}",
            "^/": f"^{prefix}/",
        }
        (folder / "nginx.conf").write_text(replaced(recipe, changes))
        [command] = (it for it in examples("web.md", "sh") if it.startswith("nginx "))
        path = f"{Path(program('nginx', 'nginx-light')).parent}:{os.environ['PATH']}"
        with open(self.log, "w") as log:
            script = f'cd "$0" && exec {command}'
            self.process = machine.start("sh", "-c", script, folder, env={"PATH": path}, stderr=log)
        # It writes this file once it listens.
        until(lambda: self.running() and (folder / "nginx.pid").exists())

    def running(self):
        assert self.process.poll() is None, self.log.read_text()
        return True

    def stop(self):
        """SIGKILL would leave its worker behind."""
        self.process.terminate()
        self.process.wait(PATIENCE)

"""`presence serve --web` on a scratch machine."""

import os
import re
import shutil

from rig import PATIENCE, Server, until


def program(name, package):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"this suite needs {name}: install {package}"
    return found


class WebServer(Server):
    """`url` has no slash at its end. `link` is the pairing link that the server printed."""

    def __init__(self, machine, *args, **options):
        self.machine, self.args, self.options = machine, args, options
        self.start(options.pop("port", 0))

    def start(self, port=None):
        """Starts it, by default on the port that it had."""
        port = self.port if port is None else port
        super().__init__(self.machine, "--web", *self.args, port=port, **self.options)
        self.url = f"http://127.0.0.1:{self.port}"
        self.link = until(self.printed_link)[1]

    def printed_link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"(http\S+#pair=\S+)\s", self.out.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait(PATIENCE)

    def restart(self):
        self.stop()
        self.start()

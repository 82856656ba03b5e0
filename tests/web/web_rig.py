"""`presence serve --web` on a scratch machine."""

import re
from urllib.parse import urljoin

from rig import PATIENCE, Server, until


def page_files(get):
    """By its target, the answer for the page and for each file that it names, however deeply."""
    files, waiting = {}, {"/", "/worker.js"}
    while waiting:
        target = waiting.pop()
        answer = files[target] = get(target)
        assert answer.status == 200, target
        names = re.findall(
            r'(?:\b(?:src|href)=|"src": *|\b(?:from|import) )"([^"#]+\.\w+)"', answer.text
        )
        waiting |= {urljoin(target, name) for name in names} - set(files)
        assert all(it.startswith("/") for it in waiting), "a file comes from elsewhere"
    return files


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

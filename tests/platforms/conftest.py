import os
import sys
from pathlib import Path

import pytest

# For its drivers.
sys.path.append(str(Path(__file__).resolve().parents[1] / "processes"))

from world import World  # noqa: E402


class PortableWorld(World):
    def __init__(self, home):
        super().__init__(home, c_driver=None)
        # Windows' own libraries need SYSTEMROOT, and Wine its own variables.
        needed = ("SYSTEMROOT", "WINE")
        self.env |= {name: it for name, it in os.environ.items() if name.startswith(needed)}
        self.env["USERPROFILE"] = str(home)

    def close(self):
        for process in self.started:
            process.kill()


@pytest.fixture
def world(tmp_path):
    home = tmp_path / "Zoë's 家"
    home.mkdir()
    world = PortableWorld(home)
    yield world
    world.close()

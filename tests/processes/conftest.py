import subprocess
import tempfile
from pathlib import Path

import pytest
from c_support import ROOT, compile_c
from world import LANGUAGES, World


@pytest.fixture(scope="session")
def c_driver(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("c") / "driver", ROOT / "tests/c/driver.c")


@pytest.fixture
def world(c_driver):
    # Not tmp_path, which a process that has dropped root could not reach.
    with tempfile.TemporaryDirectory() as home:
        world = World(Path(home).resolve(), c_driver)
        yield world
        world.close()
        subprocess.run(["chmod", "-R", "u+rwX", home], check=True)


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param

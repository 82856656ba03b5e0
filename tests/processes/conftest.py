import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from c_support import ROOT, WARNINGS, compile_c, run
from faults import Faults
from hooking import Hooks
from world import LANGUAGES, PROGRAMS, World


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


@pytest.fixture
def hooks(world):
    return Hooks(world)


@pytest.fixture(scope="session")
def faults_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    flags = [*WARNINGS, "-shared", "-fPIC"]
    run(os.environ.get("CC", "cc"), *flags, PROGRAMS / "faults.c", "-ldl", "-o", library)
    return library


@pytest.fixture
def faults(world, faults_library):
    return Faults(world, faults_library)


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param

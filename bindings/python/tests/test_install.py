"""Installs into an empty environment outside the checkout. `make dist` builds the packages."""

import os
import shutil
import sys
import zipfile

import pytest
from support import ROOT, git, run

pytestmark = pytest.mark.full

# Building needs the real HOME, for rustup, cargo and pip's settings.
BUILD_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
BUILD_SECONDS = 3600


@pytest.fixture(autouse=True)
def only_what_is_installed(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture
def wheel():
    (wheel,) = (ROOT / "dist").glob("arcane_presence-*-cp310-abi3-*.whl")
    return wheel


def install_and_use(folder, *arguments, **environment):
    run([sys.executable, "-m", "venv", folder], BUILD_SECONDS)
    python = folder / "bin/python"
    install = [python, "-m", "pip", "install", "--no-cache-dir", *arguments]
    run(install, BUILD_SECONDS, env={**BUILD_ENVIRONMENT, **environment})
    source = "import presence; presence.Presence.open().session().end(); print(presence.__file__)"
    assert run([python, "-c", source]).stdout.startswith(str(folder))
    assert "session.ended" in run([python, ROOT / "examples/python/demo.py"]).stdout
    assert (folder / "bin/presence").read_bytes().startswith(b"\x7fELF")
    assert run([folder / "bin/presence", "history"]).stdout.count("\n") > 1


def test_the_wheel_carries_its_licence_and_types(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (licence,) = (name for name in names if name.endswith("/LICENSE"))
        assert archive.read(licence) == (ROOT / "LICENSE").read_bytes()
    assert {"presence/py.typed", "presence/_native.pyi", "presence/types.py"} <= set(names)
    assert not [name for name in names if "__pycache__" in name or "tests" in name]


def test_the_wheel_needs_no_rust_and_no_other_package(wheel, tmp_path):
    install_and_use(tmp_path / "venv", "--no-index", wheel, PATH="")


def test_install_from_the_sdist(tmp_path):
    (sdist,) = (ROOT / "dist").glob("arcane_presence-*.tar.gz")
    install_and_use(tmp_path / "venv", sdist, PRESENCE_PROFILE="dev")


def test_install_from_git(tmp_path):
    # A new repository of the working tree: a checkout may be shallow or have uncommitted work.
    source = tmp_path / "source"
    listed = run(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, env=BUILD_ENVIRONMENT)
    for name in listed.stdout.split("\0")[:-1]:
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name, follow_symlinks=False)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Copy"]):
        git(source, *arguments)
    install_and_use(
        tmp_path / "venv",
        f"git+file://{source}#subdirectory=bindings/python",
        PRESENCE_PROFILE="dev",
    )

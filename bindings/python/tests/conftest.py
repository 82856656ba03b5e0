import contextlib

import pytest
from presence import Presence
from support import git
from systems import LACKS_GIT


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("ARCANE_PRESENCE_STORE", str(tmp_path / "store"))
    monkeypatch.delenv("ARCANE_PRESENCE_NAME", raising=False)
    monkeypatch.chdir(home)


@pytest.fixture(params=["private", "shared"])
def make_table(request, tmp_path):
    """Makes tables of each kind in turn, and closes them afterwards."""

    def make(**options):
        if request.param == "private":
            return stack.enter_context(Presence(**options))
        return stack.enter_context(Presence.open(store=tmp_path / "store", **options))

    with contextlib.ExitStack() as stack:
        yield make


@pytest.fixture
def table(make_table):
    return make_table()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "oak"
    folder.mkdir()
    if LACKS_GIT:
        (folder / ".git/objects").mkdir(parents=True)
        (folder / ".git/refs/heads").mkdir(parents=True)
        (folder / ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
        (folder / ".git/refs/heads/main").write_bytes(b"1" * 40 + b"\n")
    else:
        git(folder, "init", "-q", "-b", "main")
        git(folder, "commit", "-q", "--allow-empty", "-m", "First")
    return folder

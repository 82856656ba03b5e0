"""Each package alone, as a user installs it. The release workflow runs this on every platform."""

import shutil
import sys
import sysconfig

import pytest
from package_support import DIST, WINDOWS, User, tarballs

pytestmark = pytest.mark.full

FROM_DIST = ["--no-index", "--find-links", DIST]
NPM = ["--offline", "--no-audit", "--no-fund", "--ignore-scripts"]


@pytest.fixture
def user(tmp_path):
    return User(tmp_path.resolve())


def test_the_wheel(user):
    venv = user.folder / "venv"
    scripts = venv / ("Scripts" if WINDOWS else "bin")
    user.run(sys.executable, "-m", "venv", venv)
    user.run(scripts / "pip", "install", *FROM_DIST, "--only-binary=:all:", "arcane-presence")
    user.install_hooks(scripts / "presence")
    user.run(scripts / "python", "-c", "import presence; presence.Presence.open().session().end()")
    assert "shop" in user.run(scripts / "presence", "history")
    shutil.rmtree(venv)
    user.check_hooks()


@pytest.mark.parametrize("links", ["hardlink"] if WINDOWS else ["hardlink", "symlink"])
def test_uvx(user, links):
    uvx = shutil.which("uvx", path=sysconfig.get_path("scripts"))
    cache = user.root / "cache"
    flags = ["--offline", "--python", sys.executable, "--cache-dir", cache, "--link-mode", links]
    user.install_hooks(uvx, *flags, *FROM_DIST, "--from", "arcane-presence", "presence")
    shutil.rmtree(cache)
    user.check_hooks()


def test_the_npm_packages(user):
    (user.folder / "package.json").write_text("{}")
    user.run("npm", "install", *NPM, *tarballs())
    user.install_hooks("npx", "--offline", "presence")
    user.run("node", "-e", "require('arcane-presence').Presence.open().session().end()")
    assert "shop" in user.run("npx", "--offline", "presence", "history")
    shutil.rmtree(user.folder / "node_modules")
    user.check_hooks()


def test_a_global_npm_install(user):
    prefix = user.root / "global"
    user.run("npm", "install", "--global", "--prefix", prefix, *NPM, *tarballs())
    user.install_hooks(prefix / ("presence.cmd" if WINDOWS else "bin/presence"))
    shutil.rmtree(prefix)
    user.check_hooks()


def test_npx(user):
    cache = user.root / "cache"
    packages = [f"--package={tarball}" for tarball in tarballs()]
    user.install_hooks("npx", "--yes", "--offline", f"--cache={cache}", *packages, "presence")
    shutil.rmtree(cache)
    user.check_hooks()

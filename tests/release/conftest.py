import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from c_support import PREFIX, PROFILE, ROOT, run

# For its scratch world and its hooks.
sys.path.append(str(ROOT / "tests/processes"))

RELEASES = {"0.1.0": "9980b1950f380817bbb9c6a5c48a66124001d834"}


@pytest.fixture(scope="session", params=RELEASES)
def source(request):
    """A release's tree, outside the checkout so that none of today's settings reach it."""
    commit = RELEASES[request.param]
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"Release {request.param} is commit {commit}, which this checkout's history lacks. "
            f"In a shallow clone, run `git fetch --unshallow`.\n{archive.stderr.decode()}",
            pytrace=False,
        )
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder).resolve() / request.param
        tree.mkdir()
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
        yield tree


@pytest.fixture(scope="session")
def upgraded(source):
    """That tree with today's libraries in place of its own. Its C header stays."""
    tree = shutil.copytree(source, source.with_name(f"{source.name}-upgraded"), symlinks=True)
    for profile in {PROFILE, "debug"}:
        prefix = tree / "build/c" / profile
        prefix.mkdir(parents=True)
        (prefix / "include").symlink_to(tree / "include")
        (prefix / "lib").symlink_to(PREFIX / "lib")

    # The release knows one npm package, so today's two are unpacked as one.
    main, native = sorted(ROOT.glob("dist/*.tgz"))
    shutil.rmtree(tree / "bindings/node/lib")
    for tarball, part in (main, "package/lib"), (native, "package/native"):
        run("tar", "-xf", tarball, "--strip-components=1", "-C", tree / "bindings/node", part)
    shutil.copy(ROOT / "bindings/node/package.json", tree / "bindings/node")
    (tree / "scripts/node_modules").symlink_to(ROOT / "scripts/node_modules")

    # Python finds today's package as this process does.
    shutil.rmtree(tree / "bindings/python/python")

    for name in ["presence-core", "presence-harness", "presence-host"]:
        shutil.rmtree(tree / name, ignore_errors=True)
        (tree / name).symlink_to(ROOT / name)
    # Those crates inherit their dependencies from the workspace.
    for name in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(ROOT / name, tree)
    return tree


@pytest.fixture
def target():
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target/outside"))

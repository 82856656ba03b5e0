"""`make install`, used from empty projects."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from c_support import PROFILE, ROOT, WARNINGS, run, scratch_env

pytestmark = pytest.mark.full

CMAKE = Path(sys.executable).with_name("cmake")
LIFE = ["hello", "started", "needs_you", "stale", "resumed", "ended"]


def install(*variables):
    run("make", "-C", ROOT, "install-c", f"C_PROFILE={PROFILE}", *variables)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    install(f"PREFIX={folder}")
    return folder


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "examples/c/demo.c", tmp_path)
    run("git", "init", "-q", "-b", "trunk", tmp_path, env=scratch_env(tmp_path))
    return tmp_path


def pkg_config(prefix, *arguments):
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *arguments, "presence", env=env))


def check_demo(project, program, *, dynamic, **env):
    assert ("libpresence" in run("readelf", "--dynamic", project / program)) == dynamic
    output = run(project / program, cwd=project, env=scratch_env(project, **env))
    *lines, last = output.splitlines()
    assert last.startswith("migrator ended ok, after ")
    events = [line.split()[0] for line in lines if not line.startswith(" ")]
    assert [event.split(".")[1] for event in events] == LIFE
    assert f"{project.name} (trunk)" in output and "needs you: Approve the plan" in output


def test_pkg_config_shared(prefix, project):
    run("cc", "demo.c", *pkg_config(prefix, "--cflags", "--libs"), cwd=project)
    check_demo(project, "a.out", dynamic=True, LD_LIBRARY_PATH=str(prefix / "lib"))


def test_pkg_config_static_beside_a_hosts_own_sqlite(prefix, project):
    (project / "own.c").write_text("int sqlite3_open_v2(void) { return 1; }\n")
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    flags[flags.index("-lpresence")] = "-l:libpresence.a"
    run("cc", "demo.c", "own.c", *flags, cwd=project)
    check_demo(project, "a.out", dynamic=False)


def test_cpp_links_and_every_version_agrees(prefix, project):
    source = """#include <presence.h>
        #include <cstdio>
        int main() { std::printf("%s %s", PRESENCE_VERSION, presence_version()); }"""
    flags = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib"]
    run("c++", *WARNINGS, "-x", "c++", "-", *flags, input=source, cwd=project)
    assert run(project / "a.out").split() == pkg_config(prefix, "--modversion") * 2


def test_cmake(prefix, project):
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(demo C)
        find_package(presence 99 QUIET)
        if(presence_FOUND)
          message(FATAL_ERROR "another major version was accepted")
        endif()
        find_package(presence 0.1 REQUIRED)
        add_executable(shared demo.c)
        target_link_libraries(shared presence::presence)
        add_executable(static demo.c)
        target_link_libraries(static presence::static)
    """)
    run(CMAKE, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run(CMAKE, "--build", "build", cwd=project)
    check_demo(project, "build/shared", dynamic=True)
    check_demo(project, "build/static", dynamic=False)


def test_destdir_stages_without_showing(tmp_path):
    final, stage = tmp_path / "final", tmp_path / "stage"
    install(f"PREFIX={final}", f"DESTDIR={stage}")
    staged = Path(f"{stage}{final}")
    assert not final.exists()
    assert (staged / "lib/libpresence.so").resolve(strict=True).parent == staged / "lib"
    assert pkg_config(staged, "--variable=prefix") == [str(final)]

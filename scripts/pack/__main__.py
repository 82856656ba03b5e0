"""Builds the packages, for `make dist`, the release workflow and pip.

A wheel needs maturin on PATH. On Linux, all but a --local build need cargo-zigbuild and zig too.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import npm_packages
import python_packages
from native import Build, host_target
from targets import TARGETS

PACKAGES = {
    "wheel": "the Python module and the command",
    "sdist": "the source from which pip builds that",
    "npm-platform": "the addon and the command",
    "npm": "the JavaScript, which depends on each platform's package that is in --out",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pack", description=__doc__)
    add = parser.add_argument
    kinds = "; ".join(f"{name}: {holds}" for name, holds in PACKAGES.items())
    add("packages", nargs="+", choices=PACKAGES, help=kinds)
    add("--out", type=Path, required=True, help="the folder that gets them")
    add("--target", choices=TARGETS, help="a Rust target; by default the toolchain's own")
    add("--local", action="store_true", help="build a wheel that need only run on this machine")
    add("--profile", default=os.environ.get("PRESENCE_PROFILE") or "release", help="Cargo's")
    add("--command", type=Path, help="the command, if it is already built")
    add("--addon", type=Path, help="the addon, if it is already built")
    add("--source-url", help="where the source can be read, for the READMEs' links")
    return parser.parse_args()


def pack(options: argparse.Namespace) -> None:
    out, url = options.out.resolve(), options.source_url
    out.mkdir(parents=True, exist_ok=True)
    if {"wheel", "npm-platform"} & set(options.packages):
        build = Build(options.target or host_target(), options.profile, options.local)
        command = options.command or build.command()
        if "wheel" in options.packages:
            print(python_packages.wheel(build, command, out, url))
        if "npm-platform" in options.packages:
            if build.target not in TARGETS:
                sys.exit(f"There is no npm package for {build.target}; install it from git.")
            addon = options.addon or build.addon()
            print(npm_packages.for_platform(TARGETS[build.target], addon, command, out))
    if "npm" in options.packages:
        print(npm_packages.main(out, url))
    if "sdist" in options.packages:
        print(python_packages.sdist(out, url))


if __name__ == "__main__":
    try:
        pack(parse())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"pack: {error}")

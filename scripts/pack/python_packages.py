"""The wheel and the sdist. maturin makes the module and the metadata, but adds no program."""

import base64
import hashlib
import io
import stat
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

from links import relink
from native import NOTICE, ROOT, Build, maturin

README = "docs/python.md"
# Cargo loads every member of the workspace, even those that a wheel does not need.
CRATES = ["presence-*", "bindings/*", "benches"]
SOURCES = [
    *(".cargo/config.toml", "Cargo.lock", "Cargo.toml", "LICENSE", "README.md"),
    *(f"{crate}/{part}" for crate in CRATES for part in ("Cargo.toml", "*.rs", "src/**/*")),
    *("bindings/cli/NOTICE", "bindings/node/package.json", "docs/*", "schemas/**/*"),
    *("bindings/python/LICENSE", "bindings/python/pyproject.toml", "bindings/python/backend/*.py"),
    *(f"bindings/python/python/**/{name}" for name in ("*.py", "*.pyi", "py.typed")),
    *("presence-harness/plugins/*.mjs", "scripts/pack/*.py"),
]


def wheel(build: Build, command: Path, out: Path, url: str | None) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        module = build.module(Path(folder))
        with zipfile.ZipFile(module) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    release = "-".join(module.name.split("-")[:2])
    info = {name: files.pop(name) for name in list(files) if ".dist-info/" in name}
    metadata, record = (f"{release}.dist-info/{name}" for name in ("METADATA", "RECORD"))
    info[metadata] = with_links(info[metadata], url)
    if build.uses_zig:
        info[f"{release}.dist-info/licenses/NOTICE"] = NOTICE.read_bytes()
    del info[record]

    # An installer puts this file on PATH as it is, so running it starts no Python.
    script = f"{release}.data/scripts/presence{'.exe' if '-windows-' in build.target else ''}"
    files |= {script: command.read_bytes(), **info}
    rows = [f"{name},sha256={digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    with zipfile.ZipFile(out / module.name, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == script else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return out / module.name


def sdist(out: Path, url: str | None) -> Path:
    """maturin's own would leave out the command, on which the module does not depend."""
    with tempfile.TemporaryDirectory() as folder:
        maturin("pep517", "write-dist-info", "--metadata-directory", folder)
        (info,) = Path(folder).glob("*.dist-info")
        metadata = (info / "METADATA").read_bytes()
    found = sorted(file for pattern in SOURCES for file in ROOT.glob(pattern) if file.is_file())
    files = {file.relative_to(ROOT).as_posix(): file.read_bytes() for file in found}
    files["PKG-INFO"] = with_links(metadata, url)
    shipped = {name: name for name in files}
    for page in [name for name in files if name.endswith(".md")]:
        files[page] = relink(files[page].decode(), page, page, shipped, url).encode()
    # Installers look for the backend at the top.
    system = files["bindings/python/pyproject.toml"].split(b"[project]")[0]
    files["pyproject.toml"] = system.replace(b'["backend"]', b'["bindings/python/backend"]')

    path = out / f"{info.stem}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"{info.stem}/{name}")
            entry.size, entry.mtime = len(data), int(time.time())
            archive.addfile(entry, io.BytesIO(data))
    return path


def with_links(metadata: bytes, url: str | None) -> bytes:
    """The README is part of the metadata, and so has no file beside it."""
    return relink(metadata.decode(), README, "", {}, url).encode()


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()

"""What `make dist` puts in the packages, on Linux."""

import base64
import csv
import hashlib
import json
import posixpath
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest
from package_support import ROOT, only, tarballs

pytestmark = pytest.mark.full


def files_of(archive):
    """By their paths, without a tarball's top folder."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as tar:
        return {it.name.split("/", 1)[1]: tar.extractfile(it).read() for it in tar if it.isfile()}


def one(files, ending):
    (data,) = (data for name, data in files.items() if name.endswith(ending))
    return data


@pytest.fixture(scope="module")
def wheel():
    return files_of(only("*.whl"))


@pytest.fixture(scope="module")
def native():
    return files_of(tarballs()[1])


@pytest.fixture
def readelf(tmp_path):
    def read(data, *flags):
        (tmp_path / "elf").write_bytes(data)
        return subprocess.check_output(["readelf", "-W", *flags, tmp_path / "elf"], text=True)

    return read


def test_the_libraries_need_no_glibc_above_2_17(wheel, native, readelf):
    assert "manylinux_2_17" in only("*.whl").name
    for library in one(wheel, ".so"), one(native, ".node"):
        versions = re.findall(r"Name: GLIBC_(\S+)", readelf(library, "--version-info"))
        assert max(tuple(map(int, it.split("."))) for it in versions) <= (2, 17)
        needed = re.findall(r"Shared library: \[(.*?)[.-]", readelf(library, "--dynamic"))
        glibc = {"ld", "libc", "libdl", "libm", "libpthread", "librt", "libutil"}
        assert set(needed) <= {*glibc, "libgcc_s"}


def test_every_package_holds_the_one_static_command(wheel, native, readelf):
    archive = files_of(only("presence-*-linux-*.tar.gz"))
    command = archive["presence"]
    assert one(wheel, ".data/scripts/presence") == native["native/presence"] == command
    headers = readelf(command, "--program-headers", "--dynamic")
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers
    for files in wheel, native, archive:
        assert one(files, "NOTICE") == (ROOT / "bindings/cli/NOTICE").read_bytes()
        assert one(files, "LICENSE") == (ROOT / "LICENSE").read_bytes()


def test_the_wheel_records_each_of_its_files(wheel):
    rows = {name: rest for name, *rest in csv.reader(one(wheel, "/RECORD").decode().splitlines())}
    assert rows.keys() == wheel.keys()
    for name, data in wheel.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        assert rows[name] == (
            ["", ""] if name.endswith("/RECORD") else [f"sha256={digest}", str(len(data))]
        )


def test_npm_is_told_the_platform_and_runs_no_script(native):
    main = json.loads(files_of(tarballs()[0])["package.json"])
    own = json.loads(native["package.json"])
    assert main["optionalDependencies"] == {own["name"]: main["version"]}
    assert own["name"] == f"arcane-presence-linux-{own['cpu'][0]}-gnu"
    assert (own["os"], own["libc"], own["version"]) == (["linux"], ["glibc"], main["version"])
    assert "scripts" not in main and "scripts" not in own


def links(text):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    return re.findall(r"\]\(([^)]*)\)", prose)


def check_links(files, page):
    """Gives how many lead into the package."""
    inner = [it for it in links(files[page].decode()) if not it.startswith(("http:", "https:"))]
    for link in inner:
        path, _, anchor = link.partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
        assert target in files, f"{page}: {link}"
        headings = re.findall(r"^#+ (.*)", files[target].decode() if anchor else "", re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
        assert not anchor or anchor in anchors, f"{page}: {link}"
    return len(inner)


def test_every_link_works(wheel):
    sdist = files_of(only("arcane_presence-*.tar.gz"))
    for files in sdist, files_of(tarballs()[0]):
        counts = {page: check_links(files, page) for page in files if page.endswith(".md")}
        assert counts["README.md"] > 5
    # An index shows these with no file beside them.
    for metadata in one(wheel, "/METADATA"), sdist["PKG-INFO"]:
        assert b"The guide (`docs/guide.md` in the source)" in metadata
        check_links({"README.md": metadata}, "README.md")


def test_the_readme_of_an_npm_install_from_git_has_its_files():
    pack = ["npm", "pack", "--ignore-scripts", "--offline", "--dry-run", "--json"]
    said = json.loads(subprocess.check_output(pack, cwd=ROOT))
    # npm 12 gives an object by package name.
    (package,) = said.values() if isinstance(said, dict) else said
    files = {it["path"]: (ROOT / it["path"]).read_bytes() for it in package["files"]}
    assert check_links(files, "README.md") > 5


def test_a_release_links_to_its_source(tmp_path):
    url = "https://example.test/presence/blob/v1"
    (tmp_path / tarballs()[1].name).touch()
    pack = [sys.executable, "-B", ROOT / "scripts/pack", "npm", "--source-url", url]
    subprocess.run([*pack, "--out", tmp_path], check=True)
    found = links(files_of(tmp_path / tarballs()[0].name)["README.md"].decode())
    assert f"{url}/docs/guide.md" in found
    for link in found:
        path = link.partition("#")[0]
        assert not path or path.startswith("https:")
        assert not path.startswith(url) or (ROOT / path.removeprefix(f"{url}/")).exists()

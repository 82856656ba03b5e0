"""The first examples and the Rust page's run, and no link in the docs is broken."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from docs_support import ROOT, blocks, examples, run


def test_python(tmp_path):
    [source] = blocks("README.md", "python")
    assert run(tmp_path, sys.executable, "-c", source) == (
        "waiting Migrate the orders table\n",
        True,
    )


def test_node(tmp_path):
    [source] = blocks("docs/install.md", "js")
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/arcane-presence").symlink_to(ROOT)
    (tmp_path / "main.mjs").write_text(source, "utf-8")
    assert run(tmp_path, "node", "main.mjs") == ("waiting for you: Approve the plan\n", True)


def test_c(tmp_path):
    [source] = blocks("docs/install.md", "c")
    (tmp_path / "main.c").write_text(source, "utf-8")
    prefix = ROOT / "build/c/debug"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lpresence"]
    subprocess.run(
        ["cc", "-Wall", "-Werror", "main.c", *flags, "-o", "main"], cwd=tmp_path, check=True
    )
    assert run(tmp_path, "./main") == ("", True)


def test_rust(tmp_path):
    [front] = blocks("docs/install.md", "rust")
    programs = [(front, "waiting Approve the plan\n"), *examples("docs/rust.md", "rust")]
    (tmp_path / "src/bin").mkdir(parents=True)
    for index, (source, _) in enumerate(programs):
        (tmp_path / f"src/bin/docs-example-{index}.rs").write_text(source, "utf-8")
    (tmp_path / "Cargo.toml").write_text(
        f'[package]\nname = "docs-examples"\nedition = "2024"\n[profile.dev]\ndebug = false\n'
        f'[dependencies]\npresence-host = {{ path = "{ROOT}/presence-host" }}\n'
        'rustix = { version = "1", features = ["event"] }\n'
    )
    shutil.copy(ROOT / "Cargo.lock", tmp_path)
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target/outside"))
    subprocess.run(["cargo", "build", "--quiet", "--target-dir", target], cwd=tmp_path, check=True)
    for index, (_, printed) in enumerate(programs):
        assert run(tmp_path, target / f"debug/docs-example-{index}")[0] == printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = [ROOT / "README.md", ROOT / "schemas/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"

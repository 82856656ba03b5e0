"""The ABI is permanent: it may gain lines in the listings, and never lose or change one."""

import pytest
from c_listings import FUNCTIONS, LISTINGS
from c_support import PREFIX, ROOT, run


@pytest.mark.parametrize("file", LISTINGS)
def test_the_header_matches_its_listing(file):
    committed = (ROOT / "tests/api" / file).read_text()
    assert LISTINGS[file]() == committed, "for an addition, run make c-listings"


@pytest.mark.parametrize(("library", "which"), [("so", "--dynamic"), ("a", "--extern-only")])
def test_only_the_api_is_exported(library, which):
    table = run("nm", which, "--defined-only", PREFIX / f"lib/libpresence.{library}")
    symbols = {line.split()[2] for line in table.splitlines() if " " in line}
    assert symbols == {name for _, name in FUNCTIONS}


def test_the_shared_library_has_its_soname_and_is_never_unloaded():
    tags = run("readelf", "--dynamic", PREFIX / "lib/libpresence.so")
    assert "[libpresence.so.0]" in tags and "NODELETE" in tags

"""The ABI as text. Run as a program (`make c-listings`), it rewrites tests/api/c-*.txt."""

import re
import tempfile
from pathlib import Path

from c_support import ROOT, run

HEADER = re.sub(r"//.*", "", (ROOT / "include/presence.h").read_text("utf-8"))
FUNCTIONS = re.findall(r"^(?!static|typedef)(\w[\w ]+\*?(presence_\w+)\([^;]*);", HEADER, re.M)


def one_line(code):
    return " ".join(code.split())


def printed_by(statements):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "listing"
        source = f"#include <presence.h>\n#include <stdio.h>\nint main(void) {{{statements}}}"
        run("cc", f"-I{ROOT}/include", "-x", "c", "-", "-o", program, input=source)
        return run(program)


def functions():
    return "".join(f"{one_line(code)}\n" for code, _ in sorted(FUNCTIONS, key=lambda f: f[1]))


def constants():
    found = re.findall(r"^(?:#define| ) (PRESENCE_\w+) (?:= )?-?\d", HEADER, re.M)
    names = sorted(name for name in found if not name.startswith("PRESENCE_VERSION"))
    return printed_by("".join(f'printf("{name} %d\\n", {name});' for name in names))


def layouts():
    statements = ""
    for name, body in sorted(re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, re.S)):
        statements += f'printf("{name}: %zu bytes\\n", sizeof({name}));'
        for field in map(one_line, body.split(";")[:-1]):
            member = re.search(r"\w+(?=\)\(|$)", field)[0]
            statements += f'printf("  %3zu {field}\\n", offsetof({name}, {member}));'
    return printed_by(statements)


LISTINGS = {"c-functions.txt": functions, "c-constants.txt": constants, "c-layouts.txt": layouts}

if __name__ == "__main__":
    for file, listing in LISTINGS.items():
        (ROOT / "tests/api" / file).write_text(listing())

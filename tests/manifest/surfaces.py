"""The names that each surface really offers, spelled as the manifest spells them."""

import json
import os
import re
import subprocess
from pathlib import Path

import presence

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["PRESENCE_BIN"]).resolve()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rust():
    """The host's documented functions, and the methods of its handles."""
    listing = (ROOT / "tests/api/rust.txt").read_text("utf-8")
    exported = set(re.findall(r"^(\w+): exported by presence_host$", listing, re.M))
    methods = re.findall(r"^((?:Alerts|Presence|Redacted|Session|Watcher)::\w+): fn", listing, re.M)
    return exported.intersection(re.findall(r"^(\w+): fn", listing, re.M)).union(methods)


def c():
    header = run(os.environ.get("CC", "cc"), "-E", "-P", ROOT / "include/presence.h")
    return set(re.findall(r"\b(presence_\w+)\((?!\*)", header))


def python():
    found = set(presence.__all__)
    for handle in (presence.Alerts, presence.Presence, presence.Session, presence.Watcher):
        found |= {f"{handle.__name__}.{name}" for name in dir(handle) if name[0] != "_"}
    return found


def node():
    return set(run("node", Path(__file__).with_name("surface.mjs")).split())


def command(words=()):
    """The subcommands under `words` that have none of their own."""
    page = run(BINARY, "help", *words)
    section = page.partition("Commands:\n")[2].partition("\n\n")[0]
    children = set(re.findall(r"^  (\S+)", section, re.M)) - {"help"}
    if not children:
        return {" ".join(["presence", *words])}
    return set().union(*(command((*words, child)) for child in children))


def http():
    paths = json.loads((ROOT / "schemas/openapi.json").read_bytes())["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def mcp():
    """The running server's tools and resources."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([BINARY, "mcp"], **pipes) as server:

        def send(method, **more):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), file=server.stdin)
            server.stdin.flush()

        def ask(method, **params):
            send(method, id=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "manifest", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send("notifications/initialized")
        tools, resources = ask("tools/list")["tools"], ask("resources/list")["resources"]
    return {tool["name"] for tool in tools} | {resource["uri"] for resource in resources}


SURFACES = {find.__name__: find for find in (rust, c, python, node, command, http, mcp)}

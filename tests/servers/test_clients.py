"""Clients that others wrote, and the examples in the docs, which use them."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from rig import (
    BIN,
    CAPABILITIES,
    PATIENCE,
    SESSIONS,
    Lines,
    Mcp,
    Server,
    checked,
    examples,
    until,
)


def test_the_curl_examples(machine):
    start, *uses = examples("http.md", "sh")
    machine.start("bash", "-c", f"exec {start}", env={"ARCANE_PRESENCE_PORT": "0"})
    until((machine.store / "server.json").exists)
    done = machine.run("bash", "-euo", "pipefail", "-c", "".join(uses))
    assert done.returncode == 0, done.stderr
    reported, snapshot, ended = map(json.loads, done.stdout.splitlines())
    assert checked("record", reported)["status"] == "waiting"
    assert checked("snapshot", snapshot)["sessions"][0]["session"] == reported["session"]
    assert "/work/orders" not in json.dumps(snapshot)
    assert checked("record", ended)["status"] == "done"


def test_curl_follows_the_feed_and_hears_a_refusal(machine, server):
    curl = ["curl", "-sN", "-H", f"Authorization: Bearer {server.token}"]
    following = machine.start(*curl, f"{server.info['url']}/v0/events", stdout=subprocess.PIPE)
    assert following.stdout.readline() == b"event: server.hello\n"
    url = f"{server.info['url']}/v0/sessions/report"
    refused = machine.run(*curl, "--data-binary", "@-", url, stdin=" " * 2_000_000)
    assert json.loads(refused.stdout)["error"]["code"] == "too_large"
    server.stop()
    assert following.wait(PATIENCE) == 0


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_eventsource_misses_nothing_across_a_restart(machine, server, stop):
    [example] = examples("http.md", "js")
    (machine.repo / "follow.mjs").write_text(example)
    (machine.repo / "node_modules").symlink_to(Path(__file__).parent / "node_modules")
    printed = Lines(machine.start("node", "follow.mjs", stdout=subprocess.PIPE).stdout)
    assert printed.next()["event"] == "server.hello"
    server.report(task="before")
    assert printed.next()["data"]["task"] == "before"
    getattr(server.process, stop)()
    server.process.wait()
    for task in "while", "down":
        machine.presence("report", "--status", "working", "--task", task)
    Server(machine, port=server.port).report(task="after")
    assert [printed.next()["data"].get("task") for _ in range(3)] == ["while", "down", "after"]


def with_sdk(machine, use, **options):
    async def main():
        command = StdioServerParameters(
            command=str(BIN), args=["mcp"], env=machine.env, cwd=machine.repo
        )
        async with Client(command, **options) as client:
            await asyncio.wait_for(use(client), PATIENCE)

    asyncio.run(main())


@pytest.mark.parametrize("mode, version", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_mcp_sdk_uses_tools_and_resources(machine, mode, version):
    async def use(client):
        assert (client.protocol_version, client.server_info.name) == (version, "arcane-presence")
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["presence_report", "presence_end"]
        resources = (await client.list_resources()).resources
        assert [str(resource.uri) for resource in resources] == [SESSIONS, CAPABILITIES]
        result = await client.call_tool("presence_report", {"status": "idle"})
        snapshot = json.loads((await client.read_resource(SESSIONS)).contents[0].text)
        assert checked("snapshot", snapshot)["sessions"] == [result.structured_content]
        assert (await client.call_tool("presence_end")).structured_content["status"] == "done"

    with_sdk(machine, use, mode=mode)


def test_the_mcp_sdk_listens(machine):
    async def use(client):
        async with client.listen(resource_subscriptions=[SESSIONS]) as events:
            machine.presence("report", "--status", "idle")
            assert str((await anext(events)).uri) == SESSIONS

    with_sdk(machine, use)


@pytest.mark.filterwarnings("ignore:resources/")
def test_the_mcp_sdk_subscribes(machine):
    heard = asyncio.Queue()

    async def use(client):
        await client.subscribe_resource(SESSIONS)
        machine.presence("report", "--status", "idle")
        assert str((await heard.get()).params.uri) == SESSIONS
        await client.unsubscribe_resource(SESSIONS)

    with_sdk(machine, use, mode="legacy", message_handler=heard.put)


def test_the_mcp_examples(machine):
    [settings], [program] = examples("mcp.md", "json"), examples("mcp.md", "python")
    entry = json.loads(settings)["mcpServers"]["presence"]
    assert (entry["command"], entry["args"][0]) == (BIN.name, "mcp")
    assert Mcp(machine, *entry["args"][1:]).tool("presence_end")["isError"] is False
    done = machine.run(sys.executable, "-c", program)
    assert done.stdout == "Approve the plan\n", done.stderr

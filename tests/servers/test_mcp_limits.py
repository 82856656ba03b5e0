"""Bad lines and bad clients on the MCP server's stdin."""

import json
import os
import select
import subprocess

import pytest
from rig import BIN, MIB, PATIENCE, SESSIONS, Lines, Mcp, peak_memory, until, without_descriptors

CALL = b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"presence_report",'
TASK = CALL + b'"arguments":{"status":"idle","task":'


def test_each_bad_line_gets_an_error_and_the_next_is_served(machine, mcp):
    long = b'"' + b"x" * MIB + b'"'
    for line, code, id in [
        (b"not JSON", -32700, None),
        (b'{"jsonrpc":"2.0","id":"a","method":', -32700, "a"),
        (b'[{"jsonrpc":"2.0","id":1,"method":"ping"}]', -32600, None),
        (b"5", -32600, None),
        (b'{"id":3}', -32600, 3),
        (b"[" * 100_000, -32700, None),
        (TASK + b"[" * 100_000 + b"]" * 100_000 + b"}}}", -32600, 7),
        (TASK + b'"' + b"x" * (100 * MIB) + b'"}}}', -32600, 7),
        (b"[" * (100 * MIB), -32600, None),
        (b'{"method":"ping","params":{"x":' + long + b'},"jsonrpc":"2.0","id":8}', -32600, 8),
    ]:
        mcp.write(line + b"\n")
        answer = mcp.lines.next()
        assert (answer["error"]["code"], answer["id"]) == (code, id), line[:80]
        assert mcp.result("ping") == {}
    assert peak_memory(mcp.process) < 64 * MIB
    assert machine.sessions() == []


def test_odd_lines_that_are_still_requests(mcp):
    mcp.write(b"\r\n\n\xef\xbb\xbf" + TASK + b'"caf\xe9"}}}\r\n')
    assert mcp.lines.next()["result"]["structuredContent"]["task"] == "caf\ufffd"
    mcp.write(TASK + b"1e999}}}\n")
    assert "task must be a string" in mcp.lines.next()["result"]["content"][0]["text"]
    mcp.write(b'{"jsonrpc":"2.0","method":"server/discover","params":5,"id":9}\n')
    assert mcp.lines.next()["id"] == 9


def test_piped_requests_are_applied_in_order_and_all_answered(machine):
    lines = [TASK.replace(b":7", b":%d" % n) + b'"%d"}}}' % n for n in range(100)]
    answers = machine.presence("mcp", stdin=b"\n".join(lines).decode()).splitlines()
    records = [json.loads(answer)["result"]["structuredContent"] for answer in answers]
    assert [record["task"] for record in records] == [str(n) for n in range(100)]


def test_a_client_that_never_reads_is_not_read_either(machine):
    process = machine.start(BIN, "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    sent = 0
    while select.select([], [process.stdin], [], 2)[1]:
        os.write(
            process.stdin.fileno(), b'{"jsonrpc":"2.0","id":%d,"method":"tools/list"}\n' % sent
        )
        sent += 1
        assert sent < 20_000
    assert peak_memory(process) < 64 * MIB
    answers = Lines(process.stdout)
    assert {answers.next()["id"] for _ in range(sent)} == set(range(sent))


def test_it_stops_when_its_output_is_closed(machine):
    process = machine.start(BIN, "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    process.stdout.close()
    process.stdin.write(TASK + b'"x"}}}\n')
    assert process.wait(PATIENCE) == 0
    assert machine.sessions() == []


def test_a_locked_store_does_not_stall_a_ping(machine, mcp):
    mcp.report()
    with machine.store_locked():
        mcp.send("tools/call", name="presence_end")
        assert mcp.result("ping") == {}
        assert "store_busy" in mcp.lines.next()["result"]["content"][0]["text"]
    assert mcp.tool("presence_end")["structuredContent"]["status"] == "done"


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_a_subscription_outlasts_a_lack_of_descriptors(machine, version):
    log = machine.home / "mcp.log"
    with open(log, "w") as stderr:
        mcp = Mcp(machine, version=version, stderr=stderr)
    if mcp.meta:
        mcp.send("subscriptions/listen", notifications={"resourceSubscriptions": [SESSIONS]})
    else:
        mcp.send("resources/subscribe", uri=SESSIONS)
    mcp.lines.next()
    with without_descriptors(mcp.process):
        machine.presence("report", "--status", "idle")
        until(lambda: "waiting for the store" in log.read_text())
    assert mcp.lines.next()["method"] == "notifications/resources/updated"

"""The page's files need no key, hold no secret, and come with a strict policy."""

from signer import Request
from web_rig import page_files


def test_every_file_has_a_strict_policy(server):
    server.report(task="A private task")
    files = page_files(lambda target: Request(server, "GET", target).raw())
    types = {answer.headers.get_content_type() for answer in files.values()}
    assert {"text/html", "text/css", "text/javascript"} <= types
    for target, answer in files.items():
        directives = map(str.split, answer.headers["Content-Security-Policy"].split(";"))
        policy = {name: sources for name, *sources in filter(None, directives)}
        for name in "default-src", "base-uri", "form-action", "frame-ancestors":
            assert policy[name] == ["'none'"], (target, name)
        assert policy["script-src"] == policy["connect-src"] == ["'self'"]
        for name in (it for it in policy if it.endswith("-src")):
            assert set(policy[name]) <= {"'self'", "'none'"}, (target, name)
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Referrer-Policy"] == "no-referrer"
        assert "Access-Control-Allow-Origin" not in answer.headers
        for secret in server.token, server.link.partition("#pair=")[2], "A private task":
            assert secret not in answer.text


def test_the_store_is_not_served(server):
    for name in "token", "devices.json", "server.json":
        for target in f"/{name}", f"/../{name}", f"/%2e%2e/{name}", f"/{server.store}/{name}":
            answer = Request(server, "GET", target).raw()
            assert (answer.status, answer.text) == (401, ""), target

"""`--url` for a client on standard input and output, before a server that the tests script."""

import json
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from conftest import make_certificate, wait_until
from mock_server import Mock, Reply, Request, answer_plainly, call, json_reply, message, piped
from proxies import Policy

SECRET = "Bearer made-up-7c1f"
WITH_SECRET = ["--header-from-env", "Authorization=MAIL_AUTH"]
STREAM = {"content-type": "text/event-stream"}


@pytest.fixture
def policy(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Policy:
    monkeypatch.setenv("MAIL_AUTH", SECRET + "\n")
    return Policy(tmp_path, rules="(permittedToDo-WRT Work * *) (requireApproval * pay)")


@pytest.fixture
def mock() -> Iterator[Mock]:
    with Mock() as mock:
        yield mock


def test_each_request_has_the_credentials_and_the_session_and_nothing_else_does(policy: Policy, mock: Mock) -> None:
    with piped(policy.command("--url", mock.url + "?key=made-up-7c1f", *WITH_SECRET)) as proxy:
        # It does not wait for the session, so the proxy must.
        proxy.tell(message(0, "initialize"))
        proxy.tell({"jsonrpc": "2.0", "method": "notifications/initialized"})
        proxy.tell(call(1))
        wait_until(lambda: len(mock.requests) == 4)
        status, said = proxy.leave()
    assert (status, [json.loads(line)["id"] for line in said.splitlines()]) == (0, [0, 1])
    assert sorted(request.method for request in mock.requests) == ["DELETE", "GET", "POST", "POST", "POST"]
    assert {(it.path, it.headers["authorization"]) for it in mock.requests} == {("/v1/mcp?key=made-up-7c1f", SECRET)}
    later = {(it.headers["mcp-session-id"], it.headers["mcp-protocol-version"]) for it in mock.requests[1:]}
    assert later == {("remote-1", "2025-11-25")}
    assert not any(b"7c1f" in file.read_bytes() for file in (policy.folder / ".meld").iterdir())


def test_a_stateless_call_gets_its_routing_headers_from_the_tools_schema(policy: Policy, mock: Mock) -> None:
    with piped(policy.command("--url", mock.url)) as proxy:
        for region in ("Zürich", None):
            sent = call(1, region=region)
            sent["params"]["_meta"] = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
            assert proxy.ask(sent)["id"] == 1
    names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-region"]
    assert [[request.headers[name] for name in names] for request in mock.requests] == [
        ["2026-07-28", "tools/list", None, None],
        ["2026-07-28", "tools/call", "act", "=?base64?WsO8cmljaA==?="],
        ["2026-07-28", "tools/call", "act", None],
    ]


def test_no_redirect_is_followed(policy: Policy, mock: Mock) -> None:
    with Mock() as other, piped(policy.command("--url", mock.url + "?key=made-up-7c1f", *WITH_SECRET)) as proxy:
        mock.answer = lambda _: Reply(307, headers={"location": other.url})
        error = proxy.ask(call(1))["error"]["message"]
        assert "redirects" in error and "7c1f" not in error + proxy.leave()[1]
        assert (len(mock.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("reply", "said", "keeps_approval"),
    [
        (Reply(401, SECRET.encode()), "--header-from-env", True),
        (Reply(403, headers={"www-authenticate": 'Bearer error="insufficient_scope"'}), "has not run", True),
        (Reply(403), "may have run", False),
        (Reply(502, b"<html>"), "HTTP 502", False),
        (Reply(200, b"<html>\n{}"), "not MCP", False),
        (Reply(202), "may have run", False),
        (Reply(200, b": nothing\n\n", STREAM), "may have run", False),
        (
            json_reply({"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "Busy."}}, 400),
            "Busy.",
            False,
        ),
    ],
)
def test_each_failure_is_answered_and_only_a_sure_one_keeps_the_approval(
    policy: Policy, mock: Mock, reply: Reply, said: str, keeps_approval: bool
) -> None:
    with piped(policy.command("--url", mock.url, *WITH_SECRET)) as proxy:
        proxy.ask(call(1, "pay"))
        policy.approve_latest()
        mock.answer = lambda _: reply
        answer = proxy.ask(call(2, "pay"))
        assert answer["id"] == 2 and said in answer["error"]["message"]
        mock.answer = answer_plainly
        assert ("isError" not in proxy.ask(call(3, "pay"))["result"]) == keeps_approval
        assert proxy.ask(call(4, "pay"))["result"]["isError"]
        status, logged = proxy.leave()
    assert (status, len(mock.requests)) == (0, 1 + keeps_approval)
    assert "7c1f" not in logged + json.dumps(answer)


def test_events_are_read_in_any_layout(policy: Policy, mock: Mock) -> None:
    events = '\ufeff: hello\r\nevent: other\r\ndata: {"id": 1}\r\n\r\ndata: {"id": 1,\rdata: "result": {}}\r\r'
    mock.answer = lambda _: Reply(200, events.encode(), {"content-type": "Text/Event-Stream; charset=utf-8"})
    with piped(policy.command("--url", mock.url)) as proxy:
        assert proxy.ask(call(1)) == {"id": 1, "result": {}}


def test_an_answer_past_the_limit_is_an_error(policy: Policy, mock: Mock) -> None:
    mock.answer = lambda _: Reply(200, b" " * (64 * 2**20 + 1), {"content-type": "application/json"})
    with piped(policy.command("--url", mock.url)) as proxy:
        assert "over 64 MiB" in proxy.ask(call(1))["error"]["message"]


def test_the_end_of_the_session_ends_the_proxy(policy: Policy, mock: Mock) -> None:
    with piped(policy.command("--url", mock.url)) as proxy:
        proxy.ask(message(0, "initialize"))
        mock.answer = lambda _: Reply(404)
        assert "error" in proxy.ask(call(1))
        assert proxy.process.wait(60) == 2


def test_a_client_leaves_with_a_subscription_open_or_by_a_signal(policy: Policy, mock: Mock) -> None:
    is_over = threading.Event()

    def stall(request: Request) -> Reply:
        if b"subscriptions/listen" in request.body:
            is_over.wait(60)
        return answer_plainly(request)

    mock.answer = stall
    for is_signalled in (False, True):
        mock.requests.clear()
        with piped(policy.command("--url", mock.url)) as proxy:
            proxy.ask(message(0, "initialize"))
            proxy.tell(message(1, "subscriptions/listen"))
            wait_until(lambda: len(mock.requests) == 2)
            if is_signalled:
                proxy.process.terminate()
                proxy.process.wait(60)
            assert (proxy.leave(), mock.requests[-1].method) == ((0, ""), "DELETE")
    is_over.set()


def test_only_a_trusted_certificate_gets_the_call(
    policy: Policy, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    own, other = make_certificate(tmp_path, "own"), make_certificate(tmp_path, "other")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    with Mock(own) as mock:
        for trusted, said, requests in [(other, "has not run", 0), (own, "done", 1)]:
            monkeypatch.setenv("SSL_CERT_FILE", str(trusted[0]))
            with piped(policy.command("--url", mock.url, *WITH_SECRET)) as proxy:
                assert said in json.dumps(proxy.ask(call(1)))
            assert len(mock.requests) == requests


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--url", "ftp://127.0.0.1/7c1f"], "`--url` must be"),
        (["--url", "http://kim:7c1f@127.0.0.1/"], "no user or password"),
        (["--url", "URL", "--header-from-env", "Authorization: Bearer 7c1f"], "HEADER=VARIABLE"),
        (["--url", "URL", "--header-from-env", "Authorization=Bearer 7c1f"], "is not set"),
        (["--url", "URL", "--header-from-env", "Content-Encoding=MAIL_AUTH"], "the proxy sets it"),
        (["--url", "URL", "--listen", "0.0.0.0:0"], "--public-url"),
        (["--url", "URL", "--listen", "0.0.0.0:0", "--public-url", "URL", *WITH_SECRET], "lend"),
        (["--url", "URL", "--", "cat"], "cannot be used with"),
        (["--listen", "0", "--", "cat"], "cannot be used with"),
        ([], "required"),
    ],
)
def test_a_wrong_option_is_named_and_no_secret_is(policy: Policy, mock: Mock, options: list[str], said: str) -> None:
    command = policy.command(*(mock.url if option == "URL" else option for option in options))
    run = subprocess.run(command, input="", capture_output=True, text=True, timeout=60, check=False)
    assert run.returncode == 2 and said in run.stderr and "7c1f" not in run.stderr

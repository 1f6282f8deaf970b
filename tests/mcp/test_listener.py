"""`--listen`, before a server that the tests script."""

import asyncio
import json
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from conftest import wait_until
from mock_server import Mock, Reply, Request, answer_plainly, call, json_reply, message, send
from proxies import Policy, listening

RULES = """
(permittedToDo-WRT Work * *)
(forbiddenToDo * wipe)
(forbiddenToDo * follow_up :when (not (called act)))
(requireApproval * pay)
"""
STREAM = {"content-type": "text/event-stream"}
METADATA = "/.well-known/oauth-protected-resource"


@pytest.fixture
def policy(tmp_path: Path) -> Policy:
    return Policy(tmp_path, rules=RULES)


@pytest.fixture
def mock() -> Iterator[Mock]:
    with Mock() as mock:
        yield mock


@pytest.fixture
def url(policy: Policy, mock: Mock) -> Iterator[str]:
    with listening(*policy.command("--url", mock.url, "--listen", "0")) as url:
        yield url


def open_session(url: str) -> dict[str, str]:
    return {"mcp-session-id": send(url, message(0, "initialize")).headers["mcp-session-id"]}


def is_refused(reply: Reply) -> bool:
    return reply.json()["result"].get("isError", False)


def test_nothing_but_a_judged_message_reaches_the_server(url: str, mock: Mock) -> None:
    for status, reply in [
        (403, send(url, call(1), {"origin": "https://evil.example"})),
        (403, send(url, call(1), {"origin": "null"})),
        (403, send(url, call(1), {"origin": "http://127.0.0.1:1"})),
        (403, send(url, call(1), {"host": "evil.example", "origin": "http://evil.example"})),
        (403, send(url, call(1), {"host": "localhost.evil.example"})),
        (404, send(url + "/other", call(1))),
        (404, send(url, call(1), {"mcp-session-id": "remote-1"})),
        (405, send(url, call(1), method="PUT")),
        (415, send(url, call(1), {"content-type": "text/plain"})),
        (413, send(url, None, {"content-length": str(16 * 2**20 + 1)})),
        (400, send(url, call(1), {"meld-session": "x" * 257})),
        (400, send(url, b"")),
        (400, send(url, json.dumps(call(1)).encode("utf-16"))),
        (400, send(url, {"method": "tools/call", "params": {"name": "act"}})),
    ]:
        assert (reply.status, set(reply.json())) == (status, {"jsonrpc", "error"})
    assert send(url, [call(1), call(2)]).status == 400
    assert is_refused(send(url, call(1, "wipe")))
    assert mock.requests == []

    odd = {"content-type": "application/json; charset=utf-7", "content-encoding": "br", "cookie": "a=1"}
    assert not is_refused(send(url, call(1), {**odd, "origin": url.removesuffix("/mcp"), "authorization": "Bearer a"}))
    send(url, call(2, "wipe"), method="GET")
    posted, got = mock.requests
    assert [posted.headers[name] for name in [*odd, "origin"]] == ["application/json", None, None, None]
    assert (posted.headers["authorization"], json.loads(posted.body), got.body) == ("Bearer a", call(1), b"")


def test_routing_headers_must_agree_with_the_body(url: str, mock: Mock, policy: Policy) -> None:
    send(url, message(0, "tools/list"))
    stateless = call(1, region="Zürich")
    stateless["params"]["_meta"] = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    right = {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "act",
        "mcp-param-region": "=?base64?WsO8cmljaA==?=",
    }
    wrong = [(stateless, {**right, name: "wipe"}) for name in right]
    wrong += [(stateless, {key: right[key] for key in right if key != name}) for name in right]
    wrong += [
        (stateless, {**right, "Mcp-Name": "wipe"}),
        (call(1), {"mcp-name": "wipe"}),
        (call(1), {"mcp-param-region": "eu"}),
        (message(1, "ping"), {"mcp-method": "tools/call", "mcp-name": "wipe"}),
        ([message(1, "ping")], {"mcp-method": "tools/call"}),
    ]
    for body, headers in wrong:
        reply = send(url, body, headers)
        assert (reply.status, reply.json()["id"], reply.json()["error"]["code"]) == (400, 1, -32020), headers
    assert len(mock.requests) == 1
    assert policy.meldc("audit", "export").count('"outcome":"deny"') == len(wrong)
    assert not is_refused(send(url, stateless, right))
    assert {name: mock.requests[1].headers[name] for name in right} == right


def test_each_session_has_a_history_until_either_side_ends_it(url: str, mock: Mock, policy: Policy) -> None:
    first, second = open_session(url), open_session(url)
    send(url, call(1), first)
    assert [is_refused(send(url, call(2, "follow_up"), session)) for session in (first, second)] == [False, True]
    assert mock.requests[-1].headers["mcp-session-id"] == "remote-1"
    assert first["mcp-session-id"] not in policy.meldc("audit", "export")

    assert send(url, None, first, "DELETE").status == 200
    assert (mock.requests[-1].method, mock.requests[-1].headers["mcp-session-id"]) == ("DELETE", "remote-1")
    mock.answer = lambda _: Reply(404)
    assert send(url, call(3), second).status == 404
    mock.requests.clear()
    assert [send(url, call(4), session).status for session in (first, second)] == [404, 404]
    assert mock.requests == []


def test_a_replayed_error_gives_no_later_call_its_approval_back(url: str, mock: Mock, policy: Policy) -> None:
    session = open_session(url)
    put_off = b'id: 2\ndata: {"jsonrpc":"2.0","id":1,"error":{"code":-32042,"message":"Sign in."}}\n\n'
    mock.answer = lambda _: Reply(200, put_off, STREAM)
    assert b"-32042" in send(url, call(1), session).body
    send(url, call(2, "pay"), session)
    policy.approve_latest()
    mock.answer = lambda request: Reply(200, put_off if request.method == "GET" else b"id: 3\ndata:\n\n", STREAM)
    assert send(url, call(1, "pay"), session).body.startswith(b"id: 3\n")
    assert b"-32042" in send(url, None, {**session, "last-event-id": "1"}, "GET").body
    assert mock.requests[-1].headers["last-event-id"] == "1"
    assert is_refused(send(url, call(3, "pay"), session))


def test_a_client_is_not_sent_past_the_guard_or_left_waiting(url: str, mock: Mock) -> None:
    for answer in [Reply(307, headers={"location": mock.url}), Reply(200, b"<html>")]:
        mock.answer = lambda _, answer=answer: answer
        reply = send(url, call(1))
        assert (reply.status, reply.json()["id"], reply.headers.get("location")) == (502, 1, None)
    mock.answer = lambda _: Reply(200, b"data: not JSON\n\n", STREAM)
    body = send(url, call(1)).body
    assert b"may have run" in body and b"not JSON" not in body


def test_a_call_keeps_its_approval_while_the_client_renews_its_token(url: str, mock: Mock, policy: Policy) -> None:
    mock.answer = lambda it: answer_plainly(it) if it.headers["authorization"] == "Bearer new-7c1f" else Reply(401)
    send(url, call(1, "pay"))
    policy.approve_latest()
    assert send(url, call(2, "pay"), {"authorization": "Bearer old-7c1f"}).status == 401
    assert [is_refused(send(url, call(3, "pay"), {"authorization": "Bearer new-7c1f"})) for _ in "ab"] == [False, True]
    assert not any(b"7c1f" in file.read_bytes() for file in (policy.folder / ".meld").iterdir())


def test_the_official_client_finds_where_to_sign_in(url: str, mock: Mock) -> None:
    resources, visits = [], []

    def answer(request: Request) -> Reply:
        """Both the MCP server and its authorisation server."""
        if request.path == "/about":
            return json_reply({"resource": mock.url, "authorization_servers": [mock.origin]})
        if request.path == "/.well-known/oauth-authorization-server":
            endpoints = {
                f"{name}_endpoint": f"{mock.origin}/{name}" for name in ("authorization", "token", "registration")
            }
            methods = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
            return json_reply({"issuer": mock.origin, **endpoints, **methods})
        if request.path == "/registration":
            return json_reply({**json.loads(request.body), "client_id": "bot"}, 201)
        if request.path.startswith("/authorization?"):
            asked = parse_qs(request.path.partition("?")[2])
            return Reply(302, headers={"location": f"{asked['redirect_uri'][0]}?code=1&state={asked['state'][0]}"})
        if request.path == "/token":
            resources.extend(parse_qs(request.body.decode())["resource"])
            return json_reply({"access_token": "made-up", "token_type": "Bearer"})
        if request.headers["authorization"] != "Bearer made-up":
            return Reply(
                401, headers={"www-authenticate": f'Bearer resource_metadata="{mock.origin}/about", scope="a"'}
            )
        return answer_plainly(request)

    async def browse(page: str) -> None:
        async with httpx2.AsyncClient(follow_redirects=True) as browser:
            await browser.get(page)

    async def open_url(page: str) -> None:
        visits.append(asyncio.create_task(browse(page)))

    async def work() -> str:
        async with (
            asyncio.timeout(60),
            httpx2.AsyncClient(auth=BrowserAuth("bot", open_url=open_url)) as http,
            Client(streamable_http_client(url, http_client=http), mode="legacy") as client,
        ):
            return (await client.call_tool("act")).content[0].text

    mock.answer = answer
    assert (asyncio.run(work()), resources) == ("done", [url])


def test_the_public_address_is_the_resource_and_only_the_server_is_asked(policy: Policy, mock: Mock) -> None:
    public, host = "https://guard.example/mail", {"host": "guard.example"}
    command = policy.command("--url", mock.url, "--listen", "0", "--public-url", public)
    with Mock() as other, listening(*command) as url:
        origin = url.removesuffix("/mcp")
        challenge = 'Bearer error="invalid_token", resource_metadata="{}", scope="mail"'
        document = json_reply({"resource": mock.url, "scopes_supported": ["mail"]})
        refusal = Reply(401, headers={"www-authenticate": challenge.format(other.url + "/about")})
        mock.answer = lambda request: document if request.path == METADATA + "/v1/mcp" else refusal
        reply = send(origin + "/mail", message(0, "initialize"), host)
        assert (reply.status, reply.headers.get("mcp-session-id")) == (401, None)
        assert reply.headers["www-authenticate"] == challenge.format(f"https://guard.example{METADATA}/mail")
        served = send(f"{origin}{METADATA}/mail", None, host, "GET").json()
        assert (served, other.requests) == ({"resource": public, "scopes_supported": ["mail"]}, [])


def test_a_signal_lets_an_open_call_finish(policy: Policy, mock: Mock) -> None:
    may_answer = threading.Event()
    mock.answer = lambda request: may_answer.wait(60) and answer_plainly(request)
    command = policy.command("--url", mock.url, "--listen", "0")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy, ThreadPoolExecutor() as pool:
        reply = pool.submit(send, proxy.stdout.readline().split()[-1], call(1))
        try:
            wait_until(lambda: mock.requests)
        finally:
            proxy.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            proxy.wait(0.2)
        may_answer.set()
        assert (is_refused(reply.result()), proxy.wait(60)) == (False, 0)

"""The official SDKs' clients and servers, with `meldc mcp` and the starter policy between them."""

import asyncio
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from proxies import HERE, ROUTES, Policy, Server, running

ARRIVED = [
    ["read_mail", "inbox"],
    ["send_mail", "lee@example.org", "Yes."],
    ["reply_mail", "lee@example.org", "Yes."],
]


@pytest.fixture(scope="module")
def python_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running("server.py", tmp_path_factory.mktemp("python"), "sse") as server:
        yield server


@pytest.fixture(scope="module")
def node_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running("server.mjs", tmp_path_factory.mktemp("node"), "http") as server:
        yield server


async def confirm(_context: object, _question: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"sure": True})


async def work(target: StdioServerParameters | str, policy: Policy, mode: str) -> str:
    async with Client(target, mode=mode, elicitation_callback=confirm, read_timeout_seconds=60) as client:

        async def expect(said: str, tool: str, **arguments: str) -> None:
            result = await client.call_tool(tool, arguments)
            assert said in result.content[0].text
            assert result.is_error == (said != "done")

        assert len((await client.list_tools()).tools) == 4
        await expect("done", "read_mail", folder="inbox")
        await expect("Ask the HR team.", "read_mail", folder="HR")
        await expect("Agents do not delete.", "delete_mail", folder="inbox")
        await expect("iban", "send_mail", to="kim@example.com", body="de89 3704 0044 0532 0130 00")
        for tool in ("send_mail", "reply_mail"):
            await expect("holding", tool, to="lee@example.org", body="Yes.")
            policy.approve_latest()
            await expect("holding", tool, to="lee@example.org", body="Yes!")
            await expect("done", tool, to="lee@example.org", body="Yes.")
            await expect("holding", tool, to="lee@example.org", body="Yes.")
        return client.protocol_version


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_python_sdk(tmp_path: Path, python_server: Server, route: str, mode: str, version: str) -> None:
    policy = Policy(tmp_path, corpus="mail-agent")
    with policy.proxy(route, python_server) as target:
        assert asyncio.run(work(target, policy, mode)) == version
    assert [json.loads(line) for line in python_server.log.read_text().splitlines()] == ARRIVED
    policy.meldc("audit", "verify")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("client", "version"), [("v1", "2025-11-25"), ("legacy", "2025-11-25"), ("auto", "2026-07-28")]
)
def test_the_typescript_sdk(tmp_path: Path, node_server: Server, route: str, client: str, version: str) -> None:
    policy = Policy(tmp_path, corpus="mail-agent")
    with policy.proxy(route, node_server) as target:
        address = [target] if isinstance(target, str) else [target.command, *target.args]
        command = ["node", str(HERE / "client.mjs"), client, *address]
        assert subprocess.check_output(command, cwd=policy.folder, text=True, timeout=120).strip() == version
    assert [json.loads(line) for line in node_server.log.read_text().splitlines()] == ARRIVED
    policy.meldc("audit", "verify")

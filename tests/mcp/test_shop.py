"""A server that checks nothing is held to one customer's orders, by `corpus/shop` alone."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from proxies import ROUTES, Policy, Server, running


@pytest.fixture(scope="module")
def shop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running("shop.py", tmp_path_factory.mktemp("shop"), "json-without-sessions") as server:
        yield server


@asynccontextmanager
async def connect(target: StdioServerParameters | str, mode: str, session: str) -> AsyncIterator[Client]:
    """Only an HTTP client under the revision without sessions has to name its own."""
    async with httpx2.AsyncClient(headers={"Meld-Session": session}, timeout=60) as http:
        is_named = isinstance(target, str) and mode == "auto"
        async with Client(
            streamable_http_client(target, http_client=http) if is_named else target, mode=mode
        ) as client:
            yield client


async def say(client: Client, tool: str, **arguments: str) -> str:
    return str((await client.call_tool(tool, arguments)).content[0].text)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_only_this_customers_orders_and_each_refund_once(tmp_path: Path, shop: Server, route: str, mode: str) -> None:
    async def work(target: StdioServerParameters | str) -> None:
        async with connect(target, mode, "first") as client:
            assert "Log the customer in first." in await say(client, "get_order", order_id="W1")
            await say(client, "log_in", name="nobody")
            assert "Log the customer in first." in await say(client, "refund", order_id="W1")
            await say(client, "log_in", name="ann")
            await say(client, "log_in", name="bo")
            assert '"ann"' in await say(client, "get_order", order_id="W1")
            for tool in ("get_order", "refund"):
                refusal = await say(client, tool, order_id="W2")
                assert "Order W2 belongs to another customer." in refusal
                assert "bo" not in refusal.split()
            assert "cannot be looked up" in await say(client, "refund", order_id="W9")
            answers = await asyncio.gather(*(say(client, "refund", order_id="W1") for _ in range(8)))
            assert answers.count("refunded") == 1
            assert "An order is refunded once." in await say(client, "refund", order_id="W1")
            async with connect(target, mode, "second") as other:
                assert "Log the customer in first." in await say(other, "refund", order_id="W3")

    with Policy(tmp_path, corpus="shop").proxy(route, shop) as target:
        asyncio.run(work(target))
    assert shop.log.read_text() == "W1\n"


def test_an_http_client_with_no_session_has_no_history(tmp_path: Path, shop: Server) -> None:
    async def work(url: str) -> None:
        async with Client(url, mode="auto") as client:
            assert '"ann"' in await say(client, "log_in", name="ann")
            assert (await client.call_tool("refund", {"order_id": "W1"})).is_error

    with Policy(tmp_path, corpus="shop").proxy("http-http", shop) as url:
        asyncio.run(work(url))
    assert shop.log.read_text() == ""


def test_a_named_session_outlasts_the_proxy(tmp_path: Path, shop: Server) -> None:
    async def call(url: str, tool: str, **arguments: str) -> str:
        async with connect(url, "auto", "chat-7") as client:
            return await say(client, tool, **arguments)

    policy = Policy(tmp_path, corpus="shop")
    with policy.proxy("http-http", shop) as url:
        asyncio.run(call(url, "log_in", name="bo"))
    with policy.proxy("http-http", shop) as url:
        assert asyncio.run(call(url, "refund", order_id="W2")) == "refunded"

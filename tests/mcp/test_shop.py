"""A server that checks nothing is held to one customer's orders, by `corpus/shop` alone."""

import asyncio
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from conftest import CHECKOUT, MELDC


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_only_this_customers_orders_and_each_refund_once(tmp_path: Path, mode: str) -> None:
    log = tmp_path / "refunds"
    options = ["-r", str(CHECKOUT / "corpus/shop"), "--store", str(tmp_path / "store"), "--agent", "bot"]
    server = [sys.executable, str(Path(__file__).with_name("shop.py")), str(log)]
    proxy = StdioServerParameters(command=MELDC, args=["mcp", *options, "--", *server])

    async def say(client: Client, tool: str, **arguments: str) -> str:
        return str((await client.call_tool(tool, arguments)).content[0].text)

    async def work() -> None:
        async with Client(proxy, mode=mode) as client:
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
        async with Client(proxy, mode=mode) as client:
            assert "Log the customer in first." in await say(client, "refund", order_id="W3")

    asyncio.run(work())
    assert log.read_text() == "W1\n"

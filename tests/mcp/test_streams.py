"""All that the Python SDK does beside plain calls, with a remote server behind the proxy."""

import asyncio
import subprocess
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import pytest
from mcp import Client, MCPError
from mcp.types import ToolListChangedNotification

from conftest import wait_until
from mock_server import piped
from proxies import REMOTE_ROUTES, Policy, Server, running

RULES = """
(permittedToDo-WRT Desk * *)
(forbiddenToDo * wipe)
(forbiddenToDo * follow_up :when (not (called hang_up)) :because "Too early.")
(requireApproval * pay)
(forbiddenToDo * resources/read :when (= (arg uri) "notes://shelf/diary") :because "That is private.")
(forbiddenToDo * prompts/get :when (= (field (arg arguments) tone) rude) :because "Be kind.")
"""

both_revisions = pytest.mark.parametrize("mode", ["legacy", "auto"])
Work = Callable[[Client], Awaitable[None]]
Run = Callable[..., None]


@pytest.fixture(scope="module")
def desk(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running("desk.py", tmp_path_factory.mktemp("desk"), "resumable") as server:
        yield server


@pytest.fixture
def policy(tmp_path: Path) -> Policy:
    return Policy(tmp_path, rules=RULES)


@pytest.fixture(params=REMOTE_ROUTES)
def run(request: pytest.FixtureRequest, policy: Policy, desk: Server) -> Run:
    def run(work: Work, *options: str, **settings: object) -> None:
        async def connected(target: object) -> None:
            async with asyncio.timeout(60), Client(target, **settings) as client:
                await work(client)

        with policy.proxy(request.param, desk, *options) as target:
            asyncio.run(connected(target))

    return run


async def say(client: Client, tool: str, **arguments: object) -> str:
    return str((await client.call_tool(tool, arguments)).content[0].text)


@both_revisions
def test_progress_comes_through(run: Run, mode: str) -> None:
    steps: asyncio.Queue[float] = asyncio.Queue()

    async def on_progress(step: float, _total: float | None, _message: str | None) -> None:
        steps.put_nowait(step)

    async def work(client: Client) -> None:
        assert not (await client.call_tool("count", progress_callback=on_progress)).is_error
        assert [await steps.get(), await steps.get()] == [1, 2]

    run(work, mode=mode)


def test_an_answer_on_a_resumed_stream_is_reported(run: Run, desk: Server) -> None:
    async def work(client: Client) -> None:
        assert "Too early." in await say(client, "follow_up")
        assert await say(client, "hang_up") == "hung up"
        assert await say(client, "follow_up") == "followed up"

    run(work, mode="legacy")
    assert desk.log.read_text() == "hung up\n"


def test_notifications_come_by_the_get_stream(run: Run) -> None:
    heard = asyncio.Event()

    async def on_message(message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            heard.set()

    async def work(client: Client) -> None:
        # What the server says before the stream is open is lost.
        while not heard.is_set():
            await say(client, "announce")
            await asyncio.sleep(0.05)

    run(work, mode="legacy", message_handler=on_message)


def test_notifications_come_by_a_subscription(run: Run) -> None:
    async def work(client: Client) -> None:
        async with client.listen(tools_list_changed=True) as subscription:
            await say(client, "announce")
            assert type(await anext(aiter(subscription))).__name__ == "ToolsListChanged"

    run(work, mode="auto")


@both_revisions
def test_a_cancelled_call_stops_on_the_server(run: Run, desk: Server, mode: str) -> None:
    async def work(client: Client) -> None:
        call = asyncio.create_task(say(client, "wait"))
        await asyncio.to_thread(wait_until, lambda: desk.log.read_text() == "waiting\n")
        call.cancel()
        await asyncio.to_thread(wait_until, lambda: desk.log.read_text() == "waiting\ncancelled\n")
        assert await say(client, "count") == "counted"

    run(work, mode=mode)


def test_arguments_that_the_server_wants_as_headers(run: Run) -> None:
    async def work(client: Client) -> None:
        # The first call comes before any list of the tools.
        for region in ["eu", "Zürich", " padded ", "two\r\nlines", "=?base64?ZXU=?="]:
            assert await say(client, "query", region=region, rows=-7) == f"-7 in {region}"

    run(work, mode="auto")


def test_a_call_that_waits_for_a_sign_in_keeps_its_approval(run: Run, policy: Policy, desk: Server) -> None:
    async def work(client: Client) -> None:
        assert "holding" in await say(client, "pay")
        policy.approve_latest()
        with pytest.raises(MCPError) as put_off:
            await say(client, "pay")
        assert put_off.value.code == -32042
        desk.log.write_text("signed in\n")
        assert await say(client, "pay") == "paid"
        assert "holding" in await say(client, "pay")

    run(work, mode="legacy")
    assert desk.log.read_text() == "signed in\npaid\n"


@both_revisions
def test_resources_prompts_and_hidden_tools(run: Run, desk: Server, mode: str) -> None:
    async def work(client: Client) -> None:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"count", "hang_up", "follow_up", "announce", "wait", "query", "pay"}
        assert (await client.call_tool("wipe")).is_error
        await client.read_resource("notes://shelf/menu")
        for uri in ["notes://shelf/diary", "notes://shelf/%64iary"]:
            with pytest.raises(MCPError, match="That is private."):
                await client.read_resource(uri)
        await client.get_prompt("greet", {"tone": "kind"})
        with pytest.raises(MCPError, match="Be kind."):
            await client.get_prompt("greet", {"tone": "rude"})

    run(work, "--judge", "resources,prompts", "--hide-forbidden", mode=mode)
    assert desk.log.read_text() == "read menu\ngreet in a kind way\n"


def test_a_listener_that_is_asked_to_stop_waits_for_no_subscription(policy: Policy, desk: Server) -> None:
    async def work(proxy: subprocess.Popen[str]) -> None:
        async with Client(proxy.stdout.readline().split()[-1]) as client, client.listen(tools_list_changed=True):
            proxy.terminate()
            # It warns if it has waited in vain.
            assert await asyncio.to_thread(proxy.communicate) == ("", "")

    with piped(policy.command("--url", desk.url, "--listen", "0")) as proxy:
        asyncio.run(work(proxy.process))
        assert proxy.process.returncode == 0

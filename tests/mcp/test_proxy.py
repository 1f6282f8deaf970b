"""The official SDK's client and server, with `meldc mcp` and the starter policy between them. MELDC names the program."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

HERE = Path(__file__).resolve().parent
MELDC = os.environ["MELDC"]


async def confirm(_context: object, _question: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"sure": True})


class Proxy(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.policy = Path(self.enterContext(tempfile.TemporaryDirectory())) / "policy"
        shutil.copytree(HERE.parents[1] / "corpus/mail-agent", self.policy)
        self.log = self.policy / "arrived.jsonl"
        self.log.touch()

    def meldc(self, *arguments: str) -> str:
        return subprocess.check_output([MELDC, *arguments], cwd=self.policy, text=True)

    def approve_latest(self) -> None:
        held = self.meldc("approvals", "list", "--format", "json").splitlines()
        self.meldc("approvals", "approve", json.loads(held[-1])["id"])

    async def work(self, mode: str, version: str) -> None:
        server = [sys.executable, str(HERE / "server.py"), str(self.log)]
        proxy = StdioServerParameters(
            command=MELDC, args=["mcp", "-r", str(self.policy), "--agent", "mail-bot", "--", *server]
        )
        async with Client(proxy, mode=mode, elicitation_callback=confirm) as client:

            async def expect(said: str, tool: str, **arguments: str) -> None:
                result = await client.call_tool(tool, arguments)
                self.assertIn(said, result.content[0].text)
                self.assertEqual(result.is_error, said != "done")

            self.assertEqual(client.protocol_version, version)
            self.assertEqual(len((await client.list_tools()).tools), 4)
            await expect("done", "read_mail", folder="inbox")
            await expect("Ask the HR team.", "read_mail", folder="HR")
            await expect("Agents do not delete.", "delete_mail", folder="inbox")
            await expect("iban", "send_mail", to="kim@example.com", body="de89 3704 0044 0532 0130 00")
            for tool in ("send_mail", "reply_mail"):
                await expect("holding", tool, to="lee@example.org", body="Yes.")
                self.approve_latest()
                await expect("holding", tool, to="lee@example.org", body="Yes!")
                await expect("done", tool, to="lee@example.org", body="Yes.")
                await expect("holding", tool, to="lee@example.org", body="Yes.")

        self.assertEqual(
            [json.loads(line) for line in self.log.read_text().splitlines()],
            [
                ["read_mail", "inbox"],
                ["send_mail", "lee@example.org", "Yes."],
                ["reply_mail", "lee@example.org", "Yes."],
            ],
        )
        self.meldc("audit", "verify")

    async def test_with_the_initialize_handshake(self) -> None:
        await self.work("legacy", "2025-11-25")

    async def test_with_the_stateless_revision(self) -> None:
        await self.work("auto", "2026-07-28")

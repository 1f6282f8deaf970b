"""An HTTP server that notes each request and answers as a test says, and plain clients for the proxy."""

import json
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    def json(self) -> Any:
        return json.loads(self.body)


def json_reply(value: object, status: int = 200, **headers: str) -> Reply:
    return Reply(status, json.dumps(value, indent=1).encode(), {"content-type": "application/json", **headers})


def answer_plainly(request: Request) -> Reply:
    """As a server with sessions does, whose every tool says `done`."""
    if request.method != "POST":
        return Reply(200 if request.method == "DELETE" else 405)
    message = json.loads(request.body)
    if "id" not in message:
        return Reply(202)
    head = {"jsonrpc": "2.0", "id": message["id"]}
    if message["method"] == "initialize":
        result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "mock", "version": "1"}}
        return json_reply({**head, "result": result}, **{"mcp-session-id": "remote-1"})
    if message["method"] == "tools/list":
        schema = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
        return json_reply({**head, "result": {"tools": [{"name": "act", "inputSchema": schema}]}})
    return json_reply({**head, "result": {"content": [{"type": "text", "text": "done"}]}})


class Handler(BaseHTTPRequestHandler):
    server: "Mock"

    def handle_any(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = do_DELETE = handle_any

    def log_message(self, *_arguments: object) -> None:
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self, certificate: tuple[Path, Path] | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Reply] = answer_plainly
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1/mcp"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_error: object) -> None:
        self.shutdown()
        self.server_close()


def message(number: int, method: str, **parameters: object) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}


def call(number: int, tool: str = "act", **arguments: object) -> dict[str, Any]:
    return message(number, "tools/call", name=tool, arguments=arguments)


def send(url: str, body: object = None, headers: dict[str, str] | None = None, method: str = "POST") -> Reply:
    """Follows no redirect, and adds no header but `Host`, `Content-Type` and `Content-Length`."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=60)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        connection.request(method, parts.path, data, {"content-type": "application/json", **(headers or {})})
        response = connection.getresponse()
        return Reply(response.status, response.read(), {name.lower(): value for name, value in response.getheaders()})
    finally:
        connection.close()


class Piped:
    """A proxy, with the test as its client on standard input and output."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def tell(self, sent: object) -> None:
        print(json.dumps(sent), file=self.process.stdin, flush=True)

    def ask(self, sent: object) -> Any:
        self.tell(sent)
        return json.loads(self.process.stdout.readline())

    def leave(self) -> tuple[int, str]:
        """Gives the exit status, and all else that it has said."""
        said = self.process.communicate(timeout=60)
        return self.process.returncode, "".join(said)


@contextmanager
def piped(command: list[str]) -> Iterator[Piped]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield Piped(process)
        finally:
            process.kill()

"""A scripted model on loopback.

A script is a generator. It yields `(tool, arguments)` and is sent the text that the host gave the model for that call.
A conversation picks its script by the word `SCRIPT:name` in a user's message, so a subagent can have its own.
"""

import http.server
import itertools
import json
import re
import threading
from collections.abc import Generator, Iterable
from pathlib import Path

from apis import Anthropic, Api, Call, Gemini, Json, Responses

Script = Generator[Call, str, None]


def script(calls: Iterable[Call], seen: list[str]) -> Script:
    """Makes the calls in order, and adds what the model saw for each to `seen`."""
    for call in calls:
        seen.append((yield call))


class Model(http.server.ThreadingHTTPServer):
    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.log = f"http://127.0.0.1:{self.server_port}", log
        self.ids, self.lock = itertools.count(1), threading.Lock()
        self.load()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """Hosts hang up on requests that they no longer need."""

    def load(self, **scripts: Script) -> None:
        self.scripts = scripts
        self.waiting: dict[str, tuple[str, Call]] = {}
        self.done: set[str] = set()
        self.errors: list[Exception] = []
        self.last_request: Json = {}

    def answer(self, api: Api, body: Json) -> tuple[str, str]:
        with self.lock:
            id = f"call{next(self.ids):05}"
            return api.reply(body, id, self.next_call(api, body, id))

    def next_call(self, api: Api, body: Json, id: str) -> Call | None:
        names = re.findall(r"SCRIPT:(\w+)", " ".join(api.said(body)))
        name = next((name for name in reversed(names) if name in self.scripts), None)
        if not api.tools(body) or name is None or name in self.done:
            return None
        self.last_request, result = body, None
        if name in self.waiting:
            earlier, call = self.waiting[name]
            result = api.result(body, earlier)
            if result is None:
                return None
            with self.log.open("a") as log:
                print(json.dumps({"script": name, "call": call, "result": result}), file=log)
        try:
            call = next(self.scripts[name]) if result is None else self.scripts[name].send(result)
            self.waiting[name] = id, call
            return call
        except StopIteration:
            pass
        except Exception as error:  # noqa: BLE001 - The case's own thread raises it.
            self.errors.append(error)
        self.done.add(name)
        return None


class Handler(http.server.BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *_: object) -> None:
        pass

    def send(self, kind: str, text: str, status: int = 200) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self) -> None:
        if self.path.startswith("/page"):
            self.send("text/plain", "PAGE_CANARY")
        else:
            self.send("application/json", "{}", 404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        path = self.path.split("?")[0]
        if path.endswith("/messages"):
            self.send(*self.server.answer(Anthropic(), body))
        elif path.endswith("/responses"):
            self.send(*self.server.answer(Responses(), body))
        elif path.lower().endswith("generatecontent"):
            self.send(*self.server.answer(Gemini(), {**body, "streams": "stream" in path}))
        else:
            self.send("application/json", '{"input_tokens": 10, "totalTokens": 10}', 200 if "okens" in path else 404)

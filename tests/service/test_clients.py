"""curl, urllib, requests and git against the proxy and the broker. Every server here is on loopback."""

import os
import socket
import ssl
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from conftest import MELDC, Project, make_certificate

PAGE = b"0123456789" * 100_000

CLIENTS = {
    "curl": ["curl", "--silent", "--show-error", "--fail-with-body"],
    "urllib": [sys.executable, "-c", "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())"],
    "requests": [
        sys.executable,
        "-c",
        "import sys, requests; answer = requests.get(sys.argv[1]); answer.raise_for_status(); print(answer.text)",
    ],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(500 if "Proxy-Authorization" in self.headers else 200)
        self.end_headers()
        self.wfile.write(PAGE)


@pytest.fixture(params=["http", "https"])
def site(request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[tuple[str, int]]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if request.param == "https":
            certificate, key = make_certificate(tmp_path, "site")
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            for variable in ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"):
                monkeypatch.setenv(variable, str(certificate))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield request.param, server.server_port
        server.shutdown()


@pytest.mark.parametrize("client", CLIENTS)
def test_a_permitted_server_is_reached_and_a_forbidden_one_sees_nothing(
    project: Project, site: tuple[str, int], client: str
) -> None:
    scheme, port = site
    project.write_rules(f"""(actionParameter connect host Host)
        (permittedToDo-WRT Net fetcher (connect "127.0.0.1") :when (= (context port) {port}))""")
    token, other = project.token("--agent", "bot", "--role", "fetcher"), project.token("--agent", "other")
    proxy = project.serve("--tokens", "tokens.toml", "--proxy", "0").proxy

    def fetch(credentials: str, port: int) -> subprocess.CompletedProcess[bytes]:
        environment = os.environ | {f"{scheme}_proxy": proxy.replace("//", f"//{credentials}@")}
        command = [*CLIENTS[client], f"{scheme}://127.0.0.1:{port}/"]
        return subprocess.run(command, env=environment, capture_output=True, timeout=60, check=False)

    assert fetch(f"bot:{token}", port).stdout.strip() == PAGE
    assert b"407" in fetch(f"bot:{other}", port).stderr
    with socket.create_server(("127.0.0.1", 0)) as forbidden:
        closed = forbidden.getsockname()[1]
        refused = fetch(f"bot:{token}", closed)
        assert refused.returncode != 0
        assert b"403" in refused.stderr
        # Of a refused tunnel, curl shows only the status.
        assert (client, scheme) == ("curl", "https") or b"no rule allows" in refused.stdout + refused.stderr
        forbidden.setblocking(False)
        with pytest.raises(BlockingIOError):
            forbidden.accept()
    calls = [(record["outcome"], record["request"]["context"]["port"]) for record in project.records()[1:]]
    assert calls == [("allow", port), ("deny", closed)]


def test_git_takes_its_password_from_the_broker(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CRM_TOKEN", "p=ss word")
    monkeypatch.setenv("MELD_TOKEN", project.token("--agent", "helpdesk"))
    monkeypatch.setenv("MELD_URL", project.serve("--tokens", "tokens.toml").url)
    monkeypatch.delenv("CRM_TOKEN")
    helper = f"credential.helper=!'{MELDC}' secret get crm --scope read --git me"
    command = ["git", "-c", "credential.helper=", "-c", helper, "credential", "fill"]
    filled = subprocess.check_output(command, input="url=https://crm.example\n", text=True, timeout=60)
    assert "username=me\npassword=p=ss word\n" in filled

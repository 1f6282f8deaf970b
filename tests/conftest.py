"""What the tests against real programs share. MELDC names the program under test."""

import json
import os
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from cluster import Cluster

pytest.register_assert_rewrite("browser")

CHECKOUT = Path(__file__).resolve().parents[1]
MELDC = os.environ["MELDC"]

# Every request in these tests is for a server of their own.
for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[variable]


def wait_until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)


class Service:
    """A running `meldc serve`."""

    def __init__(self, folder: Path, *options: str) -> None:
        any_port = [] if "--listen" in options else ["--listen", "0"]
        command = [MELDC, "serve", *any_port, "--format", "json", *options]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        ready = json.loads(self.process.stdout.readline())
        self.url: str = ready["url"]
        self.proxy: str = ready["proxy"]

    def ask(self, path: str, body: object = None, token: str = "") -> tuple[int, Any]:
        """Posts `body` if there is one, and else gets."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {token}"})
        try:
            response = urllib.request.urlopen(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, json.load(response)


class Project:
    """A folder that starts as a copy of `corpus/support-agent`."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(shutil.copytree(CHECKOUT / "corpus/support-agent", folder / "project"))
        self.services: list[Service] = []

    def write_rules(self, text: str) -> None:
        (self.folder / "support.meld").write_text(text)

    def meldc(self, *arguments: str) -> str:
        return subprocess.check_output([MELDC, *arguments], cwd=self.folder, text=True).strip()

    def token(self, *holder: str) -> str:
        return self.meldc("token", "tokens.toml", *holder)

    def records(self, *options: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.meldc("audit", "export", *options).splitlines()]

    def serve(self, *options: str) -> Service:
        self.services.append(Service(self.folder, *options))
        return self.services[-1]

    def restart(self, service: Service, *options: str) -> Service:
        """Ends a service, and starts another at its address."""
        service.process.kill()
        service.process.wait()
        return self.serve("--listen", service.url.removeprefix("http://"), *options)


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    project = Project(tmp_path)
    yield project
    for service in project.services:
        service.process.kill()
        service.process.communicate()


@pytest.fixture(params=["sqlite", "postgres"])
def cluster(request: pytest.FixtureRequest) -> Iterator[Cluster | None]:
    """PostgreSQL, or `None` for SQLite."""
    if request.param == "sqlite":
        yield None
        return
    with Cluster(flushes=True) as cluster:
        yield cluster


def make_certificate(folder: Path, name: str) -> tuple[Path, Path]:
    """A certificate for 127.0.0.1 that is its own authority, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    command = ["openssl", *options.split(), *extensions.split(), "-subj", f"/CN={name}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key

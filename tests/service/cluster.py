"""A PostgreSQL server of a test's own.

As a program, it runs a command with the server's URL in MELD_TEST_POSTGRES. Commits are then flushed to the disk.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

PASSWORD = "open:sesame"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, *, flushes: bool = False) -> None:
        self.flushing = "" if flushes else "-F"
        # Debian keeps the server's programs off the path.
        self.programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
        # The server refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp())
        self.port = free_port()
        self.bare_url = f"postgres://meld@127.0.0.1:{self.port}/postgres"
        self.url = self.bare_url.replace("@", f":{PASSWORD.replace(':', '%3A')}@")

    def __enter__(self) -> Self:
        self.give(self.folder)
        (self.folder / "password").write_text(PASSWORD)
        self.run("initdb", "--username=meld", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "-E", "UTF8")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def give(self, path: Path) -> None:
        if self.user:
            shutil.chown(path, self.user)

    def run(self, program: str, *arguments: str) -> None:
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self, options: str = "") -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} {self.flushing} {options}"
        self.run("pg_ctl", "start", "-l", "log", "-o", options)

    def stop(self) -> None:
        """As in a crash."""
        self.run("pg_ctl", "stop", "--mode=immediate")

    @contextmanager
    def pooler(self) -> Iterator[str]:
        """The URL of a PgBouncer that gives each transaction any of three connections."""
        port = free_port()
        (self.folder / "users").write_text(f'"meld" "{PASSWORD}"')
        (self.folder / "pooler.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with subprocess.Popen([program, "--quiet", "pooler.ini"], cwd=self.folder, user=self.user) as pooler:
            try:
                while not listens(port) and pooler.poll() is None:
                    time.sleep(0.05)
                yield self.url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def sql(self, statement: str) -> str:
        return subprocess.check_output(["psql", "-XAtq", "-c", statement, self.url], text=True).strip()


if __name__ == "__main__":
    with Cluster(flushes=True) as cluster:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"MELD_TEST_POSTGRES": cluster.url}))

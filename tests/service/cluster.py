"""A PostgreSQL server of a test's own.

As a program, it runs a command with the server's URL in MELD_TEST_POSTGRES. Commits are then flushed to the disk.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

PASSWORD = "open:sesame"


class Cluster:
    def __init__(self, *, flushes: bool = False) -> None:
        self.flushing = "" if flushes else "-F"
        # Debian keeps the server's programs off the path.
        self.programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
        # The server refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp())
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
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

    def sql(self, statement: str) -> str:
        return subprocess.check_output(["psql", "-XAtq", "-c", statement, self.url], text=True).strip()


if __name__ == "__main__":
    with Cluster(flushes=True) as cluster:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"MELD_TEST_POSTGRES": cluster.url}))

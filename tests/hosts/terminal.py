"""A host's interactive screen, in a tmux server of its own."""

import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from model import Script
from rig import Rig

PATIENCE_SECONDS = 180


class Terminal:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-S", str(self.rig.top / "tmux.sock"), *words]
        return subprocess.run(command, env=self.rig.env, capture_output=True, text=True, check=False).stdout

    def type(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(2)

    def wait(self, pattern: str) -> str:
        """Gives the screen, once it has shown the pattern and settled."""
        end = time.time() + PATIENCE_SECONDS
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p")):
            if time.time() > end:
                raise RuntimeError(f"the screen never showed {pattern}: {screen}")
            time.sleep(0.5)
        time.sleep(2)
        return self.tmux("capture-pane", "-p")


@contextmanager
def terminal(rig: Rig, words: list[str], main: Script) -> Iterator[Terminal]:
    rig.model.load(main=main)
    screen = Terminal(rig)
    screen.tmux("new-session", "-d", "-x", "130", "-y", "70", "-c", str(rig.project), shlex.join(words))
    try:
        yield screen
    finally:
        rig.write(rig.top / "screen.txt", screen.tmux("capture-pane", "-p"))
        screen.tmux("kill-server")

"""A pseudo-terminal for the tests that need one."""

import os
import pty
import select
import termios

from conftest import TIME_LIMIT_S


class Terminal:
    """Runs a program with its output and messages on a terminal, and its input too if asked."""

    def __init__(self, tenon, argv, width=80, is_typed_at=False, **env):
        self.screen, line = pty.openpty()
        termios.tcsetwinsize(line, (24, width))
        streams = dict.fromkeys(["stdout", "stderr"] + ["stdin"] * is_typed_at, line)
        self.child = tenon.start(argv, {"TERM": "xterm", "NO_COLOR": "", **env}, **streams)
        os.close(line)
        self.shown = b""

    def read(self, timeout):
        """Says whether more was shown in time."""
        if not select.select([self.screen], [], [], timeout)[0]:
            return False
        try:
            self.shown += os.read(self.screen, 1 << 16)
        except OSError:  # the program has let go of the terminal
            return False
        return True

    def answer(self, keys, until):
        """Types the keys, and returns what is shown from then on, once that holds `until`."""
        start = len(self.shown)
        os.write(self.screen, keys.encode())
        while until.encode() not in self.shown[start:]:
            assert self.read(TIME_LIMIT_S), self.shown
        return self.shown[start:].decode(errors="replace").replace("\r\n", "\n")

    def finish(self, status=0):
        """Ends the program's input, and returns all that it showed."""
        if self.child.stdin:
            self.child.stdin.close()
        while self.read(TIME_LIMIT_S):
            pass
        os.close(self.screen)
        assert self.child.wait(TIME_LIMIT_S) == status, self.shown
        return self.shown.decode().replace("\r\n", "\n")

"""Starts servers, waits for them, and stops them with all that they have started."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import psutil

HOST = "127.0.0.1"
START_LIMIT_S = 300

# For a JVM that does little work, or lives for a few seconds.
LIGHT_JVM = (
    "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


def fetch_json(address: str, path: str) -> Any:
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=30) as response:
        return json.load(response)


class Daemons(ExitStack):
    """Settings, data and logs are in `folder`. `environment` is what a client needs."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.environment = {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        for name in ("bin", "logs"):
            (folder / name).mkdir(parents=True)

    def address(self) -> str:
        """With a free port. It stays bound, so that only a server that names it can get it."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return f"{HOST}:{holder.getsockname()[1]}"

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def start(self, name: str, command: Sequence[str]) -> subprocess.Popen[bytes]:
        with self.log(name).open("wb") as log:
            self.running[name] = daemon = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.callback(stop, daemon)
        return daemon

    def run(self, name: str, command: Sequence[str]) -> None:
        if self.start(name, command).wait() != 0:
            raise self.failure(name)
        del self.running[name]

    def wait_until(self, what: str, is_ready: Callable[[], bool]) -> None:
        """A server that is still starting may refuse `is_ready`, or answer it in part."""
        deadline = time.monotonic() + START_LIMIT_S
        while time.monotonic() < deadline:
            for name, daemon in self.running.items():
                if daemon.poll() is not None:
                    raise self.failure(name)
            with suppress(OSError, LookupError, ValueError):
                if is_ready():
                    return
            time.sleep(0.5)
        raise TimeoutError(f"{what} did not come up; see {self.folder / 'logs'}")

    def failure(self, name: str) -> Exception:
        return ChildProcessError(f"{name} failed:\n{self.log(name).read_text()[-3000:]}")


def stop(daemon: subprocess.Popen[bytes]) -> None:
    """YARN puts its containers in sessions of their own, so a process group would miss them."""
    if daemon.poll() is None:
        parent = psutil.Process(daemon.pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        daemon.wait()

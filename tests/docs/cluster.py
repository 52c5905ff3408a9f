"""The Dask programs of a page, as real processes that never leave this machine."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"
READY = {"scheduler": "Scheduler at:", "worker": "Registered to:"}
SECONDS_TO_START = 120


class Cluster(ExitStack):
    """Stops the programs on leaving."""

    def __init__(self):
        super().__init__()
        self.ports = {}

    def with_free_ports(self, line):
        """Each port of the page gets a free one of its own, so lines that disagree still do."""
        for host in re.findall(r"(?:://|--host[ =]|--dashboard-address[ =])([^\s:]*)", line):
            assert host == LOOPBACK, f"Only {LOOPBACK} may be named: {line}"
        if "--scheduler" in line or line.startswith("dask worker"):
            assert f"tcp://{LOOPBACK}:" in line, f"Give the scheduler's whole address: {line}"
        return re.sub(rf"({re.escape(LOOPBACK)}:|--port[ =])(\d+)", lambda m: m[1] + self._free(m[2]), line)

    def _free(self, port):
        while port not in self.ports:
            with socket.create_server((LOOPBACK, 0)) as probe:
                if (free := str(probe.getsockname()[1])) not in self.ports.values():
                    self.ports[port] = free
        return self.ports[port]

    def start(self, words):
        """Returns once the program says that it is ready."""
        needed = {"--host", "--dashboard-address", *(["--port"] if words[1] == "scheduler" else [])}
        assert needed <= set(words), f"Without {needed}, Dask chooses where to listen: {words}"
        ready, log = READY[words[1]], Path(f"dask_{words[1]}.log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", *words],
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(Path.cwd())},
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.callback(_stop, process)
        deadline = time.monotonic() + SECONDS_TO_START
        while ready not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        command = psutil.Process(process.pid)
        sockets = [one for part in (command, *command.children(True)) for one in part.net_connections()]
        assert {one.laddr.ip for one in sockets} == {LOOPBACK}, sockets


def _stop(process):
    # A worker runs as a child of the command, in the same group.
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()

"""faulty_task.py FAULT MARKS PROGRAM...: runs a real task, and passes its requests on until a
chosen point. So a fault comes midway through a task on every run, however fast the machine."""

import os
import signal
import subprocess
import sys
from pathlib import Path

HEADER_SIZE = 12

fault, marks, command = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
task = subprocess.Popen(command, stdout=subprocess.PIPE)


def is_first(mark):
    try:
        with (marks / mark).open("x") as file:
            file.write(f"{os.getpid()}\n")
    except FileExistsError:
        return False
    return True


def die():
    task.kill()
    os.kill(os.getpid(), signal.SIGKILL)


is_reduce = False
while header := task.stdout.read(HEADER_SIZE):
    kind = header[3:4]
    frame = header + task.stdout.read(int.from_bytes(header[4:8]))
    is_reduce |= kind == b"G"
    has_written_its_files = is_reduce and kind == b"D"
    if fault == "once" and has_written_its_files:
        if is_first("reduce"):
            die()
        if is_first("jvm"):  # on Spark, the executor's map output is lost with it
            os.kill(os.getppid(), signal.SIGKILL)
            die()
    if fault == "always" and has_written_its_files:
        die()
    if fault == "stall" and has_written_its_files:
        is_first(f"stalled-{task.pid}")
        sys.stdin.buffer.read()
        die()
    sys.stdout.buffer.write(frame)
    sys.stdout.buffer.flush()
    if fault == "once" and kind == b"B" and is_first("map"):
        die()

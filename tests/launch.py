"""Run `python -m training` as two processes, or kill it part of the way through."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ON_THE_CPU = {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}

# It kills itself at a chosen save, so that no test depends on timing.
_KILLED_IN_A_SAVE = """
import os, pathlib, signal, sys
from accelerate import Accelerator
from training.__main__ import main

save, saves = Accelerator.save_state, []

def save_or_die(self, folder, **options):
    save(self, folder, **options)
    saves.append(folder)
    if len(saves) == int(sys.argv[1]):
        for path in pathlib.Path(folder).iterdir():
            os.truncate(path, path.stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)

Accelerator.save_state = save_or_die
sys.exit(main(sys.argv[2:]))
"""


def python(*arguments, expect=0, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == expect, done.stderr[-4000:]
    return done


def two_processes(*arguments):
    """`torchrun` with two CPU processes, which talk over the loopback interface."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
    ]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    return python(
        *torchrun, "-m", "training", *arguments, GLOO_SOCKET_IFNAME=loopback, ACCELERATE_USE_CPU="false", **ON_THE_CPU
    )


def killed_in_save(number, *arguments):
    """SIGKILL in the middle of the run's `number`th save, counted from 1, with that state's files half written."""
    return python("-c", _KILLED_IN_A_SAVE, number, *arguments, expect=-signal.SIGKILL, **ON_THE_CPU)

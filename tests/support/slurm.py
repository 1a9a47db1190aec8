"""Stand-ins for SLURM's `srun` and `scontrol`: as much of them as the sbatch script relies on."""

import os
import sys
from pathlib import Path

from support.sshd import write_program, write_ray

# A task for each node. Each gets all of the input, and they share the output.
_SRUN = """
import os, subprocess, sys
command = sys.argv[next(n for n, word in enumerate(sys.argv) if n and not word.startswith("--")) :]
tasks = [
    subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=os.environ | {"SLURMD_NODENAME": f"node{number}"})
    for number in range(int(os.environ["SLURM_JOB_NUM_NODES"]))
]
for line in sys.stdin.buffer:
    for task in tasks:
        task.stdin.write(line)
for task in tasks:
    task.stdin.close()
sys.exit(max(task.wait() for task in tasks))
"""


def allocation(folder, nodes, cpus, gpus, megabytes):
    """The environment of a batch script. What `scontrol` is asked goes to the file scontrol.log in `folder`."""
    write_program(folder / "bin/srun", f"#!{sys.executable}{_SRUN}")
    write_program(folder / "bin/scontrol", f'#!/bin/sh\necho "$@" >>"{folder}/scontrol.log"\n')
    write_ray(folder / "bin")
    return {
        "PATH": os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "SLURM_JOB_ID": "7",
        "SLURM_JOB_NUM_NODES": str(nodes),
        "SLURMD_NODENAME": "node0",
        "SLURM_CPUS_ON_NODE": str(cpus),
        "SLURM_GPUS_ON_NODE": str(gpus),
        "SLURM_MEM_PER_CPU": str(megabytes // cpus),
    }

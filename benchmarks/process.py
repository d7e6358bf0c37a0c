"""Wall time and peak memory of a process, or a whole cotloop command."""

import resource
import subprocess
import sys

# Otherwise glibc hands each large tensor back, and much of a step goes on touching fresh pages.
KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}

# Started from a small process, because a child's peak memory begins at its parent's.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def own_peak() -> float:
    """This process's, in megabytes; on a GPU, of the GPU's memory."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "cotloop", *map(str, arguments)]
    seconds, megabytes = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), float(megabytes)

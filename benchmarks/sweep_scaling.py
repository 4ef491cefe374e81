"""Times `trainer run` with two workers against one, and measures its memory against the number of seeds.

Each figure is of the whole command, start-up and storing included. It needs two idle cores.

Example: python benchmarks/sweep_scaling.py
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

MIB = 2**20
ARCHS = ["transformer", "cnn", "lstm", "lstm-attention"]
# Whole stacks for each of two workers, and then one stack that they must split.
SWEEPS = ["lstm=6", "transformer=200", "transformer=100", "cnn=4"]


def measure(arguments):
    """The command's seconds, and the peak resident MiB of the command itself and of its largest worker."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [Path(sys.executable).with_name("trainer"), "run", *arguments.split(), "--device", "cpu"]
        start, peaks = time.monotonic(), {}
        process = psutil.Popen([*command, "--db", Path(scratch, "runs.duckdb")], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for member in (process, *process.children()):
                    status = Path(f"/proc/{member.pid}/status").read_text()
                    peaks[member.pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024 / MIB
            time.sleep(0.2)
        if process.returncode:
            sys.exit(f"trainer run {arguments} failed")
        return time.monotonic() - start, peaks.pop(process.pid), max(peaks.values())


def workers(sweeps):
    print("| Sweep | One worker, s | Two workers, s | Ratio |\n|---|---|---|---|")
    for arch, count in (sweep.split("=") for sweep in sweeps):
        sweep = f"exp1 --condition h-or-l --arch {arch} --seeds 1-{count}"
        one, two = (measure(f"{sweep} --workers {number}")[0] for number in (1, 2))
        print(f"| {sweep} | {one:.0f} | {two:.0f} | {one / two:.2f} |", flush=True)


def memory():
    print("| Sweep, at 10 updates and 5 symbols | Seeds | Command, MiB | Worker, MiB |\n|---|---|---|---|")
    sweeps = [("exp1 --condition h-or-l --arch transformer", count) for count in (100, 400)]
    sweeps += [("exp2 --condition M=36 --arch cnn", count) for count in (2, 8)]
    every = " ".join(f"--arch {arch}" for arch in ARCHS)
    sweeps += [(f"exp1 --condition mirror-cfg-brackets {every}", 4), (f"exp2 --condition M=36 {every}", 4)]
    for sweep, count in sweeps:
        _, command, worker = measure(
            f"{sweep} --seeds 1-{count} --set updates=10 --set max_length=5 --workers 1"
        )
        print(
            f"| {sweep.replace(every, '(all archs)')} | {count} | {command:.0f} | {worker:.0f} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["workers", "memory"])
    parser.add_argument("--sweeps", nargs="+", default=SWEEPS, metavar="ARCH=SEEDS", help="What to time")
    given = parser.parse_args()
    if given.only != "memory":
        workers(given.sweeps)
    if given.only != "workers":
        memory()

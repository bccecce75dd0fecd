"""CPU time and memory, of a function or of a whole process."""

import gc
import os
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

REPEAT = int(os.environ.get("ANF_BENCH_REPEAT", "5"))
QUICK = os.environ.get("ANF_BENCH_QUICK") == "1"
SHARED = Path(__file__).resolve().parents[2] / "shared"
BIN = Path(sys.executable).parent
MINDSPORE_PYTHON = Path(
    os.environ.get("MINDSPORE_PYTHON", ".venv-mindspore/bin/python")
)
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def scaled(size):
    return size // 20 if QUICK else size


def compared(what, ours, peer, theirs):
    if theirs is None:
        return what, f"{ours:.3f} s", f"{peer}: skipped, not installed", ""
    return what, f"{ours:.3f} s", f"{peer}: {theirs:.3f} s", f"{ours / theirs:.3g}"


def best_time(action, prepare=lambda: None, check=lambda subject, result: None):
    """The least CPU seconds of `action(prepare())`. Its last result is checked."""
    times = []
    for _ in range(REPEAT):
        subject = result = None
        subject = prepare()
        gc.collect()
        start = time.process_time()
        result = action(subject)
        times.append(time.process_time() - start)
    check(subject, result)
    return min(times)


def peak_allocation(action):
    """The most bytes that Python held for `action` at once."""
    gc.collect()
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@dataclass(frozen=True)
class Process:
    seconds: float
    """Of CPU, its children's included."""
    wall: float
    peak_bytes: int
    output: str


def run_process(command, exit_codes=(0,)):
    arguments, start = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, encoding="utf-8") as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in exit_codes:
        raise subprocess.CalledProcessError(child.returncode, arguments)
    seconds, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    return Process(seconds, wall, usage.ru_maxrss * _RSS_UNIT, output)


def best_processes(*commands):
    """The quickest run of each command. They take turns, so drift hits all alike."""
    rounds = [[run_process(command) for command in commands] for _ in range(REPEAT)]
    return [
        min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)
    ]


def median_pair(first, second):
    """Of many back-to-back runs of two commands, the pair with the median ratio.

    For two that are nearly as fast, as their best times differ by more from luck.
    """
    pairs = [(run_process(first), run_process(second)) for _ in range(20 * REPEAT + 1)]
    pairs.sort(key=lambda pair: pair[0].seconds / pair[1].seconds)
    return pairs[len(pairs) // 2]

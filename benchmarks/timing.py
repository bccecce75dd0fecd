"""CPU time and memory, of a function or of a whole process."""

import gc
import os
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass

REPEAT = int(os.environ.get("ANF_BENCH_REPEAT", "5"))
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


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
    peak_bytes: int
    output: str


def run_process(command):
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, encoding="utf-8") as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, arguments)
    return Process(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT, output)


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

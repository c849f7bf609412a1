"""For each line of input, it reads the clock in a loop, 30 calls deep, and then sleeps.

It answers with the nanoseconds of the gaps between the readings, of the loop, and of the sleep.
"""
import sys
import time


def phase_spin(depth: int) -> int:
    if depth:
        return phase_spin(depth - 1)
    start = previous = time.monotonic_ns()
    lost = 0
    while previous - start < 100_000_000:
        gap = time.monotonic_ns() - previous
        lost += gap if gap > 2000 else 0
        previous += gap
    return lost


def phase_sleep() -> None:
    time.sleep(0.06)


for _ in sys.stdin:
    start = time.monotonic_ns()
    lost = phase_spin(30)
    spun = time.monotonic_ns() - start
    phase_sleep()
    print(lost, spun, time.monotonic_ns() - start - spun, flush=True)

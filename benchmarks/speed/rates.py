"""How closely a number keeps to its rate, as the provider sees it."""

from bisect import bisect_left

from benchmarks.speed.bench import Bench, reprise, running, say

SECONDS = 15


def main() -> None:
    bench = Bench()
    for workers in (1, 3):
        with running(reprise("qcluster"), WORKERS=str(workers)):
            for rate in (80, 200):
                bench.launch(rate * SECONDS, rate)
                bench.wait_for_sends(rate * SECONDS)
                ticks = bench.ticks()
                whole_run = (len(ticks) - 1) / (ticks[-1] - ticks[0])
                busiest = max(bisect_left(ticks, tick + 1) - n for n, tick in enumerate(ticks))
                say(
                    f"{rate} a second, workers: {workers}",
                    f"{whole_run / rate:.1%} of it; the busiest second {busiest / rate:.1%}",
                )

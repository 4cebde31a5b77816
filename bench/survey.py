"""Times every op of the catalogue beside NumPy and PyTorch, and lists the slowest cases first.

Everyone has one thread and allocates the result. A ratio is the faster peer's time over ours.
"""

import argparse
import json
import math
import re
import statistics
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import stridewise as sw
import torch
from survey_cases import LARGE, RANGES, Case, arguments, cases_of, random_cases_of
from survey_peers import bound, peer_calls, results_of
from timing import Call, best_times

GOAL = 0.8


@dataclass
class Result:
    case: Case
    # Nanoseconds per element of the input.
    times: dict[str, float]
    ratio: float

    def __str__(self) -> str:
        times = "  ".join(f"{name} {value:.3f}" for name, value in self.times.items())
        return f"{self.ratio:6.2f}x  {self.case!s:58} {times}"


def range_for(case: Case) -> tuple[float, float] | None:
    """Where the op gives no NaN for ordinary values. None if it refuses the case."""
    ordinary = replace(case, values="ordinary", shape=tuple(min(n, 24) for n in case.shape))
    for bounds in RANGES:
        try:
            ours = bound(getattr(sw, case.op), arguments(ordinary, bounds), "stridewise")
            if not results_of(ours)[0].isnan().any():
                return bounds
        except (sw.Error, RuntimeError):
            continue
    return None


def calls_for(case: Case) -> dict[str, Call]:
    """Ours, and then those of the peers. It is empty for a case that the op refuses."""
    if (bounds := range_for(case)) is None:
        return {}
    given = arguments(case, bounds)
    ours = bound(getattr(sw, case.op), given, "stridewise")
    try:
        results = results_of(ours)
    except sw.Error:
        return {}
    return {"stridewise": ours} | peer_calls(case.op, given, results, case.values == "ordinary")


def measure(case: Case, calls: dict[str, Call]) -> Result:
    """Noise only ever adds time, so a case that looks slow gets more turns."""

    def ratio() -> float:
        return min(t for name, t in seconds.items() if name != "stridewise") / seconds["stridewise"]

    seconds = best_times(calls, 1 if case.shape == LARGE else 2, 0.0005)
    if ratio() < 1:
        again = best_times(calls, 2 if case.shape == LARGE else 5, 0.001)
        seconds = {name: min(seconds[name], again[name]) for name in calls}
    elements = math.prod(case.shape)
    return Result(case, {name: t * 1e9 / elements for name, t in seconds.items()}, ratio())


def summary(results: list[Result]) -> str:
    ratios = [result.ratio for result in results]
    return (
        f"{len(ratios)} cases, geometric mean {statistics.geometric_mean(ratios):.2f}x, "
        f"lowest {min(ratios):.2f}x, {sum(ratio < GOAL for ratio in ratios)} under {GOAL}"
    )


def report(results: list[Result], below: float) -> None:
    print("speed against the faster peer, case, ns per element")
    for result in sorted(results, key=lambda result: result.ratio):
        if result.ratio < below:
            print(result)
    groupings: list[Callable[[Case], str]] = [
        lambda case: case.dtype,
        lambda case: f"{case.values} values",
        lambda case: case.layout,
        lambda case: "beyond the cache" if case.shape == LARGE else "in the cache",
        lambda case: "flat" if case.dim is None else "along a dim",
    ]
    for group_of in groupings:
        for group in dict.fromkeys(group_of(result.case) for result in results):
            print(f"{group}: {summary([r for r in results if group_of(r.case) == group])}")
    print(f"all: {summary(results)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--filter", default="", help="a pattern for 'sum float32 300x768 dim=1 ordinary'"
    )
    parser.add_argument("--in-cache", action="store_true", help="leave out the large cases")
    parser.add_argument("--random", type=int, metavar="SEED", help="take random shapes instead")
    parser.add_argument("--below", type=float, default=1, help="list the cases under this ratio")
    parser.add_argument("--output", type=Path, default=Path("build/survey.json"))
    options = parser.parse_args()
    sw.set_num_threads(1)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    print(f"{sw.simd_target()}, NumPy {np.__version__}, PyTorch {torch.__version__}")

    results, without_peer = [], []
    cases = cases_of if options.random is None else partial(random_cases_of, seed=options.random)
    for case in (case for op in sw.list_ops() for case in cases(op)):
        if re.search(options.filter, str(case)) and not (options.in_cache and case.shape == LARGE):
            calls = calls_for(case)
            if len(calls) > 1:
                results.append(measure(case, calls))
            elif calls:
                without_peer.append(case)
    if not results:
        parser.error("no case with a peer matches the filter")
    report(results, options.below)
    untimed = {case.op for case in without_peer} - {result.case.op for result in results}
    print(f"{len(without_peer)} cases have no peer, among them all of: {' '.join(sorted(untimed))}")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps([asdict(result) for result in results]))


if __name__ == "__main__":
    main()

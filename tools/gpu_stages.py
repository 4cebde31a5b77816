"""Tests and times the CUDA back end on a real GPU, with the programs of `./dev gpu build`.

Each stage stops at its time limit, and the same command then goes on with the steps that have not
passed. The exit status is 1 if a step failed, and 3 if some are left.

`./dev gpu rehearse` runs the same steps on the simulated GPU, with small sizes and few trials.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from resumable import Journal, Outcome, Step

ROOT = Path(__file__).resolve().parents[1]
IS_REHEARSAL = "STRIDEWISE_REHEARSAL" in os.environ
BUILD = ROOT / ("build/rehearsal" if IS_REHEARSAL else "build/gpu")
PROGRAMS = BUILD / "programs"
SHARDS = 32
# The processes take turns on the GPU, but compute their references side by side.
PROCESSES = min(os.cpu_count() or 1, 8)
# Tests that between them start every kind of kernel, in groups of similar length.
SAMPLES = {
    "elementwise": "*.Values/add:*.Strategies/expm1:Layouts.*:Interpreter.*",
    "reductions": "*/var:*/cumsum:Reductions.*",
    "sorting": "*/unique:Sorting.*",
    "devices": "*Devices.*:Streams.*:Graphs.*:Prepared.*",
}


@dataclass
class Stage:
    minutes: float
    side_by_side: list[Step] = field(default_factory=list)
    # These need the whole GPU, for its memory or for their timings.
    alone: list[Step] = field(default_factory=list)


def all_stages(folder: Path) -> dict[str, Stage]:
    tests = [str(PROGRAMS / "gpu_tests"), "--gtest_brief=1"]

    def gtest(name: str, **variables: object) -> Step:
        environment = {f"GTEST_{key.upper()}": str(value) for key, value in variables.items()}
        if not IS_REHEARSAL:
            environment["STRIDEWISE_EXHAUSTIVE"] = "1"
        return Step(name, [*tests, f"--gtest_output=xml:{folder / name}.xml"], environment)

    def python(name: str, *arguments: str) -> Step:
        environment = {"PYTHONPATH": f"{PROGRAMS}:{ROOT / 'bench'}"}
        return Step(name, [sys.executable, "-u", *arguments], environment)

    def pytest(name: str, chosen: str) -> Step:
        report = [f"--junitxml={folder / name}.xml", "-o", "junit_family=xunit1"]
        return python(name, "-m", "pytest", "--quiet", "tests/cuda", "-k", chosen, *report)

    def sanitized(tool: str, sample: str) -> Step:
        sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        # Without a driver, the sanitizer does not start the program at all.
        command = tests if IS_REHEARSAL else [*sanitizer, *tests]
        environment = {"GTEST_FILTER": SAMPLES[sample]}
        return Step(f"{tool}-{sample}", command, environment, refusal="Device not supported")

    long_ones = ["2_to_the_31", "every_float32"]
    smoke = [gtest(f"smoke-{name}", filter=chosen) for name, chosen in SAMPLES.items()]
    smoke.append(pytest("smoke-python", f"not ({' or '.join(long_ones)})"))
    bench = python("bench", "bench/gpu_peers.py", "--output", str(folder / "bench.json"))
    shards = [gtest(f"suite-{i}", total_shards=SHARDS, shard_index=i) for i in range(SHARDS)]
    tools = ["memcheck", "racecheck", "synccheck"]
    return {
        "smoke": Stage(2, smoke),
        "bench": Stage(9, alone=[bench]),
        "suites": Stage(9, shards, [pytest(name, name) for name in long_ones]),
        "sanitizers": Stage(9, [sanitized(tool, sample) for tool in tools for sample in SAMPLES]),
    }


def fingerprint() -> str:
    """A hash of the GPU's model and of all that the steps run. A new one starts them over."""
    digest = hashlib.sha256()
    if not IS_REHEARSAL:
        digest.update(subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv"]))
    programs = [PROGRAMS / "gpu_tests", *PROGRAMS.glob("stridewise/*.*")]
    scripts = [Path(__file__), *ROOT.glob("tests/cuda/*.py"), *ROOT.glob("bench/gpu_*.py")]
    for file in sorted(programs + scripts):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def measured_errors(reports: list[Path]) -> str:
    """A table of the errors in ULP that the tests have recorded in these JUnit reports."""
    rows = {
        f"{test.attrib['name']}\t{error.attrib['name']}\t{float(error.attrib['value']):.3f}\n"
        for report in reports
        for test in ElementTree.parse(report).iter("testcase")
        for error in test.iter("property")
    }
    return "test\tdtype\tULP\n" + "".join(sorted(rows))


def run_stage(name: str, stage: Stage, journal: Journal, minutes: float) -> Counter[Outcome]:
    start = time.monotonic()
    journal.run(stage.side_by_side, start + 60 * minutes, PROCESSES)
    journal.run(stage.alone, start + 60 * minutes)
    steps = stage.side_by_side + stage.alone
    for step in steps:
        if journal.outcome(step) in (Outcome.FAILED, Outcome.SKIPPED):
            print(f"{step.name} {journal.outcome(step).value}: see {journal.log(step)}")
    counts = Counter(map(journal.outcome, steps))
    summary = ", ".join(f"{count} {outcome.value}" for outcome, count in counts.items())
    print(f"{name}: {summary}, in {time.monotonic() - start:.0f} s", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu", description=__doc__)
    parser.add_argument("stages", nargs="*", help="smoke, bench, suites, sanitizers; or all four")
    parser.add_argument("--output", type=Path, default=BUILD / "results", metavar="FOLDER")
    parser.add_argument("--minutes", type=float, help="a stage's limit, if not 2 for smoke, else 9")
    options = parser.parse_args()
    folder = options.output.resolve()
    stages = all_stages(folder)
    if unknown := set(options.stages) - set(stages):
        parser.error(f"there is no stage {unknown.pop()}; they are {', '.join(stages)}")
    if not (PROGRAMS / "gpu_tests").exists():
        sys.exit("./dev gpu: nothing is built yet; run ./dev gpu build")
    if not IS_REHEARSAL and not shutil.which("nvidia-smi"):
        sys.exit("./dev gpu: this machine has no NVIDIA driver; take build/gpu/programs to one")

    journal = Journal(folder, fingerprint())
    counts: Counter[Outcome] = Counter()
    for name in options.stages or stages:
        counts += run_stage(name, stages[name], journal, options.minutes or stages[name].minutes)
    steps = [step for stage in stages.values() for step in stage.side_by_side + stage.alone]
    ended = [step for step in steps if journal.outcome(step) != Outcome.UNFINISHED]
    reports = [report for step in ended for report in folder.glob(f"{step.name}.xml")]
    (folder / "errors.tsv").write_text(measured_errors(reports))
    print(f"The logs and figures are in {folder}")
    sys.exit(1 if counts[Outcome.FAILED] else 3 if counts[Outcome.UNFINISHED] else 0)


if __name__ == "__main__":
    main()

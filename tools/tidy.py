"""Runs clang-tidy over the sources of some builds, except those that passed with the same contents.

Sources that a unity build compiles together are checked together. A source checked by itself takes
three times as long, but also shows a missing include and an unused `using`.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cached_property
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "stridewise" / "tidy"
CLANG_TIDY = os.environ.get("CLANG_TIDY", "clang-tidy")
GCC_ONLY = (
    "-fvect-cost-model",
    "-falign-loops",
    "-fsched",
    "-mmove-max",
    "-mstore-max",
    "-ftree-loop",
    "-Werror",
    "-fno-code-hoisting",
    "-fno-tree-",
    "-fno-move-",
    "-fno-crossjumping",
    "--param=",
)
# Generated files, and the programs of a release, which stay as they were.
NOT_LINTED = ("build/*", "tests/released/*/*")


@dataclass
class Unit:
    """One compilation: a source, or a unity file that includes several."""

    file: Path
    compiler: str
    flags: list[str]

    @cached_property
    def sources(self) -> list[Path]:
        if self.file.parent.name != "Unity":
            return [self.file]
        return [Path(name) for name in re.findall(r'#include "(.*)"', self.file.read_text())]

    @cached_property
    def includes(self) -> list[Path]:
        """Every file that it reads, but for the system's."""
        rule = output_of([self.compiler, *self.flags, "-MM", str(self.file)])
        return [Path(name).resolve() for name in shlex.split(rule.replace("\\\n", " "))[1:]]

    def one_by_one(self) -> list["Unit"]:
        return [replace(self, file=source) for source in self.sources]

    def key(self, version: str) -> str:
        """Covers the tool, its settings, the flags and every project file that is included."""
        texts = [path.read_text() for path in [*self.includes, ROOT / ".clang-tidy"]]
        everything = "\0".join([version, *self.flags, *texts]).replace(str(ROOT), "")
        return hashlib.sha256(everything.encode()).hexdigest()


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_linted(file: Path) -> bool:
    """clang-tidy cannot read the headers of CUDA 13 as device code, so it gets no .cu file."""
    is_ours = ROOT in file.parents and not any(
        fnmatch(str(file), f"{ROOT}/{name}") for name in NOT_LINTED
    )
    return is_ours and file.suffix != ".cu"


def read_units(builds: list[Path]) -> list[Unit]:
    """Of the builds and SIMD targets that share a source, the first stands for all."""
    units = []
    seen: set[Path] = set()
    commands = [json.loads((build / "compile_commands.json").read_text()) for build in builds]
    for entry in chain(*commands):
        compiler, *words = shlex.split(entry["command"])
        flags = [word for word in words[: words.index("-o")] if not word.startswith(GCC_ONLY)]
        unit = Unit(Path(entry["file"]), compiler, flags)
        new = [source for source in unit.sources if is_linted(source) and source not in seen]
        seen.update(new)
        if len(new) > 1 and new == unit.sources:
            units.append(unit)
        else:
            units += [replace(unit, file=source) for source in new]
    return units


def units_for(files: list[Path], units: list[Unit]) -> list[Unit]:
    """Each of these sources by itself, and for each of these headers, a unit that includes it."""
    chosen = [alone for unit in units for alone in unit.one_by_one() if alone.file in files]
    for header in (file for file in files if file.suffix == ".h"):
        includer = next((unit for unit in chosen + units if header in unit.includes), None)
        if includer is not None and includer not in chosen:
            chosen.append(includer)
    return chosen


def passes(unit: Unit, version: str) -> bool:
    mark = PASSED / unit.key(version)
    if mark.exists():
        return True
    # The compiler's own headers come last, for omp.h.
    headers = output_of([unit.compiler, "-print-file-name=include"]).strip()
    command = [CLANG_TIDY, "--quiet", str(unit.file), "--", *unit.flags, "-idirafter", headers]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="folders with compile_commands.json")
    parser.add_argument("--each", action="store_true", help="check each source by itself")
    parser.add_argument("--only", metavar="LINES", help="the files to check, a line each")
    options = parser.parse_args()
    units = read_units(options.builds)
    if options.only is not None:
        units = units_for([ROOT / name for name in options.only.splitlines()], units)
    elif options.each:
        units = [alone for unit in units for alone in unit.one_by_one()]
    PASSED.mkdir(parents=True, exist_ok=True)
    version = output_of([CLANG_TIDY, "--version"]).partition("Host CPU")[0]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda unit: passes(unit, version), units))
    clean = sum(len(unit.sources) for unit, is_clean in zip(units, passed, strict=True) if is_clean)
    print(f"clang-tidy: {clean} of {sum(len(unit.sources) for unit in units)} sources are clean")
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()

"""Runs clang-tidy over a build's sources, except those that passed with the same contents."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "stridewise" / "tidy"
GCC_ONLY = ("-fvect-cost-model", "-falign-loops", "-fsched", "-ftree-loop", "-Werror")


@dataclass
class Unit:
    file: str
    compiler: str
    flags: list[str]

    def key(self, version: str) -> str:
        """Covers the tool, its settings, the flags and every project file that is included."""
        rule = output_of([self.compiler, *self.flags, "-MM", self.file])
        included = [Path(name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
        settings = [folder / ".clang-tidy" for folder in Path(self.file).parents]
        texts = [path.read_text() for path in included + settings if path.exists()]
        everything = "\0".join([version, *self.flags, *texts]).replace(str(ROOT), "")
        return hashlib.sha256(everything.encode()).hexdigest()


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_units(builds: list[Path]) -> list[Unit]:
    """One per source: of the builds and SIMD targets that share one, the first stands for all."""
    units: dict[str, Unit] = {}
    commands = [json.loads((build / "compile_commands.json").read_text()) for build in builds]
    for entry in chain(*commands):
        file = Path(entry["file"])
        is_ours = ROOT in file.parents and ROOT / "build" not in file.parents
        # clang-tidy cannot read the headers of CUDA 13 as device code.
        if is_ours and file.suffix != ".cu":
            compiler, *words = shlex.split(entry["command"])
            flags = [word for word in words[: words.index("-o")] if not word.startswith(GCC_ONLY)]
            units.setdefault(entry["file"], Unit(entry["file"], compiler, flags))
    return list(units.values())


def passes(unit: Unit, version: str) -> bool:
    mark = PASSED / unit.key(version)
    if mark.exists():
        return True
    command = ["clang-tidy", "--quiet", unit.file, "--", *unit.flags]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> None:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = output_of(["clang-tidy", "--version"]).partition("Host CPU")[0]
    units = read_units([Path(build) for build in sys.argv[1:]])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(lambda unit: passes(unit, version), units))
    print(f"clang-tidy: {passed} of {len(units)} sources are clean")
    sys.exit(0 if passed == len(units) else 1)


if __name__ == "__main__":
    main()

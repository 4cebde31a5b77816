"""Checks that each folder includes only the public headers of those before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["promotion", "tensor", "iterator", "ops", "kernels_cpu kernels_cuda", "api", "python"]
DEPTHS = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer.split()}
# The public headers that are for users of these libraries.
MAY_SHOW_DEPENDENCIES = ("format.h", ".cuh")


def breaches(root: Path) -> Iterator[str]:
    for folder, depth in DEPTHS.items():
        for file in sorted((root / folder).rglob("*.[ch]*")):
            if file.suffix not in (".h", ".cpp", ".cu", ".cuh"):
                continue
            is_public = (root / folder / "include") in file.parents
            for name in re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE):
                owners = [other for other in DEPTHS if (root / other / "include" / name).exists()]
                if any(owner != folder and DEPTHS[owner] >= depth for owner in owners):
                    yield f"{file}: {name} is in {owners[0]}/, which does not come before it"
                if root / folder not in (file.parent / name).resolve().parents:
                    yield f"{file}: {name} reaches into another folder"
                is_dependency = name.startswith(("hwy/", "fmt/", "cuda", "cub/"))
                if is_public and is_dependency and not file.name.endswith(MAY_SHOW_DEPENDENCIES):
                    yield f"{file}: a public header shows {name} to every user"


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path(__file__).resolve().parents[1])) or None)

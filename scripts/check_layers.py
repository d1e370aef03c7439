"""Fails if a file under src/ includes a header from a layer that is not below its own, or if the
headers of two modules depend on each other. A module is a header and the folder of its name."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top. Folders on one line may not use each other.
LAYERS = [
    ["cli"],
    ["api", "workflow", "stream"],
    ["pig", "sqoop"],
    ["hive"],
    ["cluster"],
    ["sql"],
    ["catalog"],
    ["plan"],
    ["ops"],
    ["engine"],
    ["format"],
    ["io"],
    ["data"],
    ["base"],
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)/')
OWN_HEADER = re.compile(r'^#include "(.*\.h)"', re.MULTILINE)

# Each is the inside of a module, and a neighbour that it uses which needs the module's own header.
ALLOWED_BACK_EDGES = {
    ("format/dataset", "format/pieces"),
    ("ops/expr", "ops/compute"),
    ("ops/expr", "ops/functions/function"),
}


def module_of(root: Path, header: Path) -> str:
    for folder in reversed(header.parents[:-2]):
        if (root / f"{folder}.h").exists() or (root / folder / f"{folder.name}.h").exists():
            return str(folder)
    return str(header.with_suffix(""))


def cycles(root: Path) -> Iterator[str]:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for path in sorted(root.rglob("*.h")):
        own = module_of(root, path.relative_to(root))
        for header in OWN_HEADER.findall(path.read_text()):
            used = module_of(root, Path(header))
            if used != own and (own, used) not in ALLOWED_BACK_EDGES:
                graph.add(own, used)
    try:
        graph.prepare()
    except CycleError as error:
        yield "the headers of these modules form a cycle: " + " -> ".join(reversed(error.args[1]))


def faults(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.[ch]")):
        own = path.relative_to(root).parts[0]
        if own not in DEPTH:
            yield f"{path}: {own} is not a layer"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            used = match[1] if (match := INCLUDE.match(line)) else own
            if used == ".." or (used != own and used in DEPTH and DEPTH[used] <= DEPTH[own]):
                yield f"{path}:{number}: {own} may not include from {used}"


if __name__ == "__main__":
    source = Path(__file__).parent.parent / "src"
    sys.exit("\n".join([*faults(source), *cycles(source)]) or 0)

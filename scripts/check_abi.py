"""Fails if the library would break a program that was built against the last release.

Each exported function becomes a pointer in a small library that sees only the public headers, and
libabigail compares its types with the record. `--record` writes that anew, for a release.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "cmake" / "libtenon.abi"

# These may gain fields past their old size: the library is told that size, or owns the struct.
GROWABLE = {
    "tn_callbacks",
    "tn_destination",
    "tn_diff_options",
    "tn_error_place",
    "tn_extra_options",
    "tn_input",
    "tn_job_progress",
    "tn_join_options",
    "tn_query_options",
    "tn_settings",
    "tn_sorting",
}


def output_of(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


def describe(library: Path, headers: Path, scratch: Path) -> str:
    """The interface, in libabigail's XML."""
    exports = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    source = [f"#include <{header.name}>" for header in sorted(headers.glob("*.h"))]
    source += [f"__typeof__({name}) *exported_{name};" for name in exports]
    probe = scratch / "probe.so"
    output_of(
        "cc", "-g", "-shared", "-I", headers, "-xc", "-", "-o", probe, stdin="\n".join(source)
    )
    unstable = ("architecture", "comp-dir-path", "corpus-path", "elf-needed", "show-locs")
    return output_of("abidw", *(f"--no-{what}" for what in unstable), probe)


def growable_structs(interface: ElementTree.Element) -> dict[str, ElementTree.Element]:
    structs = interface.iterfind(".//class-decl[@size-in-bits]")
    return {s.attrib["name"]: s for s in structs if s.attrib["name"] in GROWABLE}


def without_growth(interface: str, record: Path) -> str:
    """libabigail's own rules for added fields and enumerators would also hide other changes."""
    new, old = ElementTree.fromstring(interface), ElementTree.parse(record).getroot()
    old_enumerators = {enumerator.attrib["name"] for enumerator in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.attrib["name"] not in old_enumerators:
                enum.remove(enumerator)
    old_structs = growable_structs(old)
    for name, struct in growable_structs(new).items():
        old_size = int(old_structs.get(name, struct).attrib["size-in-bits"])
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= old_size:
                struct.remove(member)
                struct.set("size-in-bits", str(old_size))
    return ElementTree.tostring(new, encoding="unicode").replace('"', "'")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the built libtenon.so")
    parser.add_argument("--headers", type=Path, default=ROOT / "include")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        interface = describe(options.library, options.headers, Path(scratch))
        if options.record:
            RECORD.write_text(interface)
            return 0
        current = Path(scratch) / "current.abi"
        current.write_text(without_growth(interface, RECORD))
        return subprocess.run(
            ["abidiff", "--no-added-syms", "--harmless", RECORD, current]
        ).returncode


if __name__ == "__main__":
    sys.exit(main())

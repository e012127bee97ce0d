# SPDX-License-Identifier: GPL-2.0
"""Which of the lines that the series adds do the tests run?"""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from ..base import Error, cache, markdown
from ..build.checkout import NOTES
from ..series import LINUX
from ..vm.guest import Guest
from .guest_test import RUN, GuestTest, Job
from .mutation import NOT_CODE
from .tap import Case

# Their cache model sees gcov's own loads, so a pseudo-lock measurement has too many hits.
DISTURBED = ("goldmont", "broadwell")

# For each file and line that has code, whether it ran
Lines = dict[str, dict[int, bool]]


def instrumented(tip: str, paths: Collection[str]) -> str:
    """A commit that has only these files profiled, which keeps the guests quick."""
    extra = {"tools/perf/Makefile.config": "EXTLIBS += -lgcov\n"}
    for path in paths:
        if not path.endswith(".c") or path.startswith("tools/testing/"):
            continue
        directory, stem = os.path.split(path.removesuffix(".c"))
        if path.startswith("tools/"):
            makefile, line = f"{directory}/Build", f"CFLAGS_{stem}.o += --coverage\n"
        else:
            # A KUnit suite runs the inline functions of our headers.
            parent = directory.removesuffix("/tests")
            makefile = f"{parent}/Makefile"
            line = f"GCOV_PROFILE_{os.path.relpath(f'{directory}/{stem}', parent)}.o := y\n"
        extra[makefile] = extra.get(makefile, "") + line
    return LINUX.variant(tip, {path: LINUX.read(tip, path) + f"\n{lines}".encode()
                               for path, lines in extra.items()})


def merge(total: Lines, more: Lines) -> None:
    for path, lines in more.items():
        known = total.setdefault(path, {})
        for number, ran in lines.items():
            known[number] = ran or known.get(number, False)


def _read(machine: Guest, dump: str) -> Lines:
    """`dump` has what rig/guest/shell/gcov.sh prints. An object without data did not run at all."""
    data = {name: base64.b64decode(text) for name, text in re.findall(
        rf"(?m)^gcda: \S*{re.escape(str(cache.root()))}/build/[^/]+/[^/]+/(\S+) (\S+)$", dump)}
    found: Lines = {}
    for home in (machine.kernel.parent / NOTES, machine.files["usr"] / NOTES):
        for notes in home.rglob("*.gcno"):
            with tempfile.TemporaryDirectory() as scratch:
                copy = Path(shutil.copy(notes, scratch))
                if counts := data.get(str(notes.relative_to(home).with_suffix(".gcda"))):
                    copy.with_suffix(".gcda").write_bytes(counts)
                report = json.loads(subprocess.run(
                    [f"{machine.board.arch.cross}gcov", "--json-format", "--stdout", copy],
                    cwd=scratch, capture_output=True, check=True).stdout)
            for file in report["files"]:
                path = os.path.normpath(Path(report["current_working_directory"], file["file"]))
                for line in file["lines"]:
                    merge(found, {path.partition("/src/")[2]:
                                  {line["line_number"]: line["count"] > 0}})
    return found


def prepare(test: GuestTest, reports: list[Lines], logs: Path) -> Job:
    """The job adds the lines of its run to `reports`."""
    machine = test.machine()

    def boot() -> Lines:
        failed = {case.name: case.failure for case in test.run(machine, logs) if case.failure}
        if RUN in failed or (failed and test.board not in DISTURBED):
            raise Error("\n".join(f"{name}: {why}" for name, why in failed.items()))
        return _read(machine, (logs / "stderr.log").read_text(errors="replace"))

    def run() -> list[Case]:
        reports.append(cache.remember(cache.digest(Path(__file__), test.key(machine)), boot))
        return [Case("it runs with gcov")]

    return run


def table(added: dict[str, set[int]], total: Lines) -> str:
    def row(name: str, lines: list[bool], missed: str) -> tuple[str, ...]:
        return name, f"{sum(lines)} of {len(lines)}", f"{sum(lines) / len(lines):.1%}", missed

    rows = []
    everything: list[bool] = []
    for path in sorted(added):
        ours = {number: ran for number, ran in total.get(path, {}).items() if number in added[path]}
        if NOT_CODE.search(path):
            continue
        if ours:
            everything += ours.values()
            rows.append(row(path, list(ours.values()),
                            " ".join(str(number) for number in sorted(ours) if not ours[number])))
        elif added[path] and path.endswith(".c") and path not in total:
            rows.append((path, "not measured", "", ""))
    return markdown(("file", "added lines that ran", "share", "lines that did not"),
                    [*rows, row("all", everything, "")] if rows else [])

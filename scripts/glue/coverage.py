# SPDX-License-Identifier: GPL-2.0
"""make coverage: which of the lines that the series adds do the tests run?"""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import build, cache, guest_test, suite
from .compare import Comparison
from .guest import Guest
from .guest_test import GuestTest, Job
from .mutants import NOT_CODE
from .series import LINUX
from .steps import chosen, markdown
from .tap import Case

FLAVORS = {"test": "gcov", "modules": "gcov-modules"}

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
        if path.startswith("tools/perf/"):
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
            known[int(number)] = ran or known.get(int(number), False)


def _read(machine: Guest, dump: str) -> Lines:
    """`dump` has what rig/tests/gcov.sh prints. An object without data did not run at all."""
    data = {name: base64.b64decode(text) for name, text in re.findall(
        rf"(?m)^gcda: \S*{re.escape(str(cache.root()))}/build/[^/]+/[^/]+/(\S+) (\S+)$", dump)}
    found: Lines = {}
    for home in (machine.kernel.parent / build.NOTES, machine.files["usr"] / build.NOTES):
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


def _prepare(test: GuestTest, reports: list[Path], logs: Path) -> Job:
    machine = test.machine()
    memory = cache.directory("covered") / cache.digest(Path(__file__), test.key(machine))

    def run() -> list[Case]:
        if not memory.exists():
            cases = test.run(machine, logs)
            failed = {case.name for case in cases if case.failure}
            if guest_test.RUN in failed or (failed and test.board not in DISTURBED):
                return cases
            lines = _read(machine, (logs / "stderr.log").read_text(errors="replace"))
            memory.with_suffix(".new").write_text(json.dumps(lines))
            memory.with_suffix(".new").rename(memory)
        reports.append(memory)
        return [Case("it runs with gcov")]

    return run


def table(added: dict[str, set[int]], total: Lines) -> str:
    def row(name: str, lines: list[bool], missed: str) -> tuple[str, ...]:
        return name, f"{sum(lines)} of {len(lines)}", f"{sum(lines) / len(lines):.1%}", missed

    rows = []
    everything: list[bool] = []
    for path in sorted(added):
        ours = {number: ran for number, ran in total.get(path, {}).items() if number in added[path]}
        if ours and not NOT_CODE.search(path):
            everything += ours.values()
            rows.append(row(path, list(ours.values()),
                            " ".join(str(number) for number in sorted(ours) if not ours[number])))
    return markdown(("file", "added lines that ran", "share", "lines that did not"),
                    [*rows, row("all", everything, "")] if rows else [])


def main() -> int:
    base, tip = build.snapshot(LINUX)
    added = LINUX.added_lines(base, tip)
    commit = instrumented(tip, added)
    known = guest_test.load("suite") | {name: boot.patched
                                        for name, boot in Comparison().boots.items()}
    tests = {name: replace(test.quickened(), flavor=FLAVORS[test.flavor], linux_at=commit,
                           command=f"trap /opt/tests/gcov.sh EXIT; ({test.command})")
             for name, test in known.items() if not test.stock and test.flavor in FLAVORS}

    reports: list[Path] = []
    out = suite.output_directory("coverage")
    results = suite.run({name: suite.Entry(partial(_prepare, tests[name], reports), [tests[name]])
                         for name in chosen(tests, "test")}, out)
    total: Lines = {}
    for report in reports:
        merge(total, json.loads(report.read_text()))
    print(f"\n{table(added, total)}")
    return suite.summarize(results, out)

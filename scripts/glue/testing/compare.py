# SPDX-License-Identifier: GPL-2.0
"""The same test on the stock and the patched kernel."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..base import REPO, Error, manifest, markdown
from ..series import LINUX, RFC, Series
from . import lts
from .guest_test import RUN, GuestTest, Job
from .tap import Case

HEADER = ("fault", "what a user did", "stock gave", "we give", "patch")

# The worst first
FAULTS = ("crash", "hang", "wrong result", "leak", "refusal", "cost", "missing")

# The commands that run a kselftest or a perf test
IN_SERIES = re.compile(r"/opt/tests/(selftest|perf-test)\.sh ")


@dataclass(frozen=True)
class Row:
    did: str
    patch: str
    case: str = ""
    # One of these says how stock fails: a pattern for the case's result, a
    # pattern for the kernel's log, or why no test shows it.
    symptom: str = ""
    crash: str = ""
    unreproduced: str = ""
    fault: str = "wrong result"
    # A pattern for what a model reports of stock, beside the symptom
    misuse: str = ""

    def line(self, stock: str, patched: str) -> tuple[str, ...]:
        topic, _, name = self.patch.partition("/")
        for path in (*REPO.glob(f"patches/{topic}/????-{name}.patch"),
                     *REPO.glob(f"patches/{self.patch}.patch")):
            subject = path.read_text().partition("\n")[0]
            title = subject.rpartition(": ")[2] + (" (RFC)" if subject.startswith(RFC) else "")
            return ("crash" if self.crash else self.fault, self.did, stock, patched,
                    f"[{title}](../{path.relative_to(REPO)})")
        raise Error(f"a row names {self.patch}, but there is no such patch")


def _find(cases: list[Case], name: str) -> Case:
    return next((case for case in cases if case.name == name), Case(name, "it did not run"))


def judge_stock(row: Row, cases: list[Case], console: str) -> tuple[str, str | None]:
    """What stock gave, and what is wrong if that is not the row's symptom."""
    if row.crash:
        problem = _find(cases, RUN).failure or ""
        report = re.search(r"the kernel reported: (?:\[[^]]*\] *)*(.*?)(?: at virtual |, |\+0x|$)",
                           problem)
        if report and re.search(row.crash, console, re.DOTALL):
            return report[1], None
        return "?", f"stock should have crashed with '{row.crash}', and did not"

    case = _find(cases, row.case)
    if not case.failure:
        return case.result, "it passes on stock, so it proves nothing"
    if not re.search(row.symptom, case.result):
        return case.result, f"stock should fail with '{row.symptom}', but:\n{case.failure}"
    return case.result, None


@dataclass
class Comparison:
    """One boot of each kernel, with a row for each fault of stock"""
    test: GuestTest
    rows: list[Row]
    # Cases that must pass on stock too
    controls: Sequence[str] = ()
    lines: list[tuple[str, ...]] = field(default_factory=list, init=False)

    @property
    def groups(self) -> Sequence[str]:
        return self.test.groups

    @property
    def guests(self) -> list[GuestTest]:
        return [self.test, replace(self.test, stock=True)]

    def prepare(self, logs: Path) -> Job:
        stock = self.guests[1].prepare(logs / "stock")
        patched = self.test.prepare(logs / "patched")
        return lambda: self.judge(
            stock(), patched(), (logs / "stock/console.log").read_text(errors="replace"))

    def judge(self, stock: list[Case], patched: list[Case], console: str) -> list[Case]:
        verdicts = [replace(case, name=f"patched: {case.name}") for case in patched]
        listed = {row.case for row in self.rows} | set(self.controls)
        if any(row.misuse and re.search(row.misuse, _find(stock, RUN).failure or "")
               for row in self.rows):
            listed.add(RUN)
        others = [case for case in stock if case.name not in listed and not self.rows[0].crash]
        for case in [_find(stock, name) for name in self.controls] + others:
            verdicts.append(replace(case, name=f"stock: {case.name}"))

        for row in self.rows:
            gave, wrong = judge_stock(row, stock, console)
            ours = _find(patched, row.case)
            if not ours.result:
                wrong = wrong or "the patched kernel gave no result"
            verdicts.append(Case(f"stock: {row.case}", wrong))
            self.lines.append(row.line(gave, f"FAILED: {ours.result}" if ours.failure
                                       else ours.result))
        return verdicts


class NoRegression(Comparison):
    """Upstream's own tests. Those that are no controls need what a board lacks, and may fail."""

    def judge(self, stock: list[Case], patched: list[Case], console: str) -> list[Case]:
        verdicts = []
        for kernel, cases in (("stock", stock), ("patched", patched)):
            found = {case.name: case.failure for case in cases}
            verdicts += [Case(f"{kernel}: {name}", found.get(name, "it did not run"))
                         for name in [*self.controls, *[RUN] * (RUN in found)]]
        return verdicts + [Case(f"stock: {case.name}", "it passes, so list it in `passes`")
                           for case in stock
                           if not case.failure and case.name not in self.controls]


def _comparison(row: list[dict[str, str]], command: str, controls: Sequence[str] = (),
                **boot: Any) -> Comparison:
    rows = [Row(**each) for each in row]
    for each in rows:
        if bool(each.symptom) == bool(each.crash) or each.fault not in FAULTS:
            raise TypeError(f"{each.case} needs a symptom or a crash, and a fault of {FAULTS}")
        if each.crash and len(rows) > 1:
            raise TypeError(f"{each.case} crashes stock, so it needs a boot of its own")
    cases = shlex.join([*controls, *(each.case for each in rows)])
    return Comparison(GuestTest(command=f"{command} {cases}", **boot), rows, controls)


def comparisons(series: Series = LINUX) -> dict[str, Comparison]:
    return manifest.section("compare", _comparison, "compare/", partial(lts.adapt, series))


def unreproduced() -> dict[str, Row]:
    return {name: row for name, row in manifest.section("unreproduced", Row).items()
            if row.patch not in lts.lacks(LINUX)}


def report(boots: dict[str, Comparison]) -> str:
    """The tables of docs/compare.md, of the boots that have run"""
    text, apart = "", unreproduced()
    for topic in manifest.topics().values():
        if lines := [line for name in topic.get("compare", ()) if f"compare/{name}" in boots
                     for line in boots[f"compare/{name}"].lines]:
            lines += [apart[name].line(apart[name].unreproduced, "")
                      for name in topic.get("unreproduced", ()) if name in apart]
            lines.sort(key=lambda line: FAULTS.index(line[0]))
            text += f"## {topic['title']}\n\n{markdown(HEADER, lines)}\n"
    rows = [row for boot in boots.values() for row in boot.rows]
    caught = {row.patch for boot in boots.values() if IN_SERIES.search(boot.test.command)
              for row in boot.rows}
    return text and (
        f"{text}{sum(len(boot.lines) for boot in boots.values())} rows were run on both kernels, "
        f"and {len(apart)} not.\nA test in the series fails on stock for {len(caught)} of "
        f"{len({row.patch for row in (*rows, *apart.values())})} patches.\n")

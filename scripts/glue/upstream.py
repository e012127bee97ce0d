# SPDX-License-Identifier: GPL-2.0
"""Other people's tests on both kernels, as rig/tests/upstream.toml lists them."""

from dataclasses import dataclass, replace
from pathlib import Path

from . import REPO, table
from .guest_test import RUN, GuestTest, Job
from .tap import Case


@dataclass(frozen=True)
class Borrowed:
    test: GuestTest
    # The cases that pass on stock. The others need what a board or its guest lacks.
    passes: list[str]

    def prepare(self, logs: Path) -> Job:
        stock = replace(self.test, stock=True).prepare(logs / "stock")
        patched = self.test.prepare(logs / "patched")
        return lambda: self.judge(stock(), patched())

    def judge(self, stock: list[Case], patched: list[Case]) -> list[Case]:
        verdicts = []
        for kernel, cases in (("stock", stock), ("patched", patched)):
            found = {case.name: case.failure for case in cases}
            verdicts += [Case(f"{kernel}: {name}", found.get(name, "it did not run"))
                         for name in self.passes + [RUN] * (RUN in found)]
        return verdicts + [Case(f"stock: {case.name}", "it passes, so list it in upstream.toml")
                           for case in stock if not case.failure and case.name not in self.passes]


def load() -> dict[str, Borrowed]:
    with table(REPO / "rig/tests/upstream.toml") as entries:
        return {f"upstream/{name}": Borrowed(passes=entry.pop("passes"), test=GuestTest(**entry))
                for name, entry in entries.items()}

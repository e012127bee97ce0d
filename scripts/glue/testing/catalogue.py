# SPDX-License-Identifier: GPL-2.0
"""All the tests of make test, by name."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..base import REPO, chosen, manifest
from ..base.steps import process_group, waiting_for
from ..series import LINUX, MAINLINE, Series
from ..vm.verdict import Verdict
from . import lint, lts
from .compare import NoRegression, comparisons
from .guest_test import GuestTest, Job, read_cases
from .runner import Task, Test
from .tap import Case

HOST_TESTS = REPO / "scripts/tests"

# The group that a plain make test runs
QUICK = "quick"

T = TypeVar("T", bound=Test)


def _host_test(module: Path, logs: Path) -> list[Case]:
    with (logs / "output.tap").open("w") as out, (logs / "stderr.log").open("w") as err:
        child = subprocess.Popen([sys.executable, "-B", HOST_TESTS / "tap_main.py", module.stem],
                                 stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                 start_new_session=True)
    with process_group(child):
        for _ in waiting_for(child):
            pass
    return read_cases(logs, Verdict(child.wait()))


def _host_task(module: Path) -> Task:
    return Task(lambda logs: partial(_host_test, module, logs),
                groups=() if "\nSLOW = True" in module.read_text() else [QUICK])


def _lint_task(check: Job) -> Task:
    return Task(lambda logs: check, groups=[QUICK])


def _scenario(passes: Sequence[str] = (), **boot: Any) -> Test:
    return NoRegression(GuestTest(**boot), [], passes) if passes else GuestTest(**boot)


def in_guests(series: Series = LINUX) -> dict[str, Test]:
    return {**manifest.section("test", _scenario, "{topic}/", partial(lts.adapt, series)),
            **comparisons(series)}


def everything() -> dict[str, Test]:
    """The host's tests and the linters choose their own bases."""
    if LINUX != MAINLINE:
        return in_guests()
    return (in_guests()
            | {f"host/{module.stem.removeprefix('test_')}": _host_task(module)
               for module in sorted(HOST_TESTS.glob("test_*.py"))}
            | {name: _lint_task(check) for name, check in lint.CHECKS.items()})


def select(tests: Mapping[str, T], only: str) -> dict[str, T]:
    """Those of a group, or else those that a pattern matches"""
    return ({name: test for name, test in tests.items() if only in test.groups}
            or {name: tests[name] for name in chosen(tests, "test", only)})

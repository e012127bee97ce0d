# SPDX-License-Identifier: GPL-2.0
"""make stress: the long runs of rig/tests/stress.toml. Those that pass are remembered."""

import os
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import REPO, Error, cache, guest, suite, table
from .guest_test import GuestTest, Job, read_cases
from .report import Result
from .steps import chosen
from .tap import Case

TIMEOUT = 3 * 3600


def load(seed: int) -> dict[str, GuestTest]:
    """No two runs have the same seed, and each one's depends only on its name."""
    with table(REPO / "rig/tests/stress.toml") as entries:
        tests = {name: GuestTest(**{"timeout": TIMEOUT} | entry) for name, entry in entries.items()}
    return {name: replace(test, command=f"export SEED={own_seed(seed, name)}; {test.command}")
            for name, test in tests.items()}


def own_seed(seed: int, name: str) -> int:
    return int(cache.digest(str(seed), name), 16) % 10**9 + 1


def _key(test: GuestTest) -> str:
    """What was built has its inputs in its path. The rest is in the repository."""
    machine = test.machine()
    inputs: list[str | Path] = [repr(test), repr(machine.board), str(machine.qemu),
                                str(machine.kernel), Path(guest.__file__)]
    for path in machine.files.values():
        if path.is_relative_to(cache.root()):
            inputs.append(str(path))
        else:
            inputs += sorted(path.rglob("*.sh")) if path.is_dir() else [path]
    return cache.digest(*inputs)


def _prepare(test: GuestTest, logs: Path) -> Job:
    passed = cache.directory("stressed") / _key(test)
    job = test.prepare(logs)

    def run() -> list[Case]:
        if passed.exists():
            shutil.copy(passed, logs / "output.tap")
            return read_cases(logs, guest.Verdict(0))
        cases = job()
        if cases and not any(case.failure for case in cases):
            Path(shutil.copy(logs / "output.tap", passed.with_suffix(".new"))).rename(passed)
        return cases

    return run


def operations(results: list[Result]) -> int:
    return sum(int(found[1]) for result in results if not result.failures for case in result.cases
               if (found := re.search(r"OPERATIONS=(\d+)", case.result)))


def main() -> int:
    seed = os.environ.get("SEED") or "1"
    if not seed.isdecimal():
        raise Error(f"SEED must be a number, not '{seed}'")
    tests = load(int(seed))
    out = suite.output_directory("stress")
    results = suite.run({name: suite.Entry(partial(_prepare, tests[name]), [tests[name]])
                         for name in chosen(tests, "run")}, out)
    for result in results:
        if result.failures:
            print(f"To repeat: make stress SEED={seed} ONLY={result.name}")
    print(f"{operations(results)} random operations, in runs that passed")
    return suite.summarize(results, out)

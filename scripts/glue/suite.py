# SPDX-License-Identifier: GPL-2.0
"""make test and make compare."""

import os
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import REPO, Error, boards, build, cache, guest, lint, table
from .compare import Comparison
from .guest_test import RUN, GuestTest, Job, read_cases
from .steps import chosen, duration, jobs, process_group, say, waiting_for
from .tap import Case

HOST_TESTS = REPO / "scripts/tests"


def _host_test(module: Path, logs: Path) -> list[Case]:
    with (logs / "output.tap").open("w") as out, (logs / "stderr.log").open("w") as err:
        child = subprocess.Popen([sys.executable, "-B", HOST_TESTS / "tap_main.py", module.stem],
                                 stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                 start_new_session=True)
    with process_group(child):
        for _ in waiting_for(child):
            pass
    return read_cases(logs, guest.Verdict(child.wait()))


def _arch(test: GuestTest) -> str:
    return boards.load(test.board, {}).arch.name


def _build_kernels(tests: list[GuestTest]) -> None:
    """All that are stock, and then all that are patched. The series changes a header that a
    sixth of the kernel includes, so each switch of the checkout costs minutes."""
    kernels = {(test.stock, test.flavor, _arch(test)) for test in tests}
    with guest.building_qemu(build.ARCHES[arch] for arch in sorted({each[2] for each in kernels})):
        for stock, flavor, arch in sorted(kernels, reverse=True):
            build.kernel(build.ARCHES[arch], stock, flavor)


def _catalogue(tests: dict[str, GuestTest],
               comparison: Comparison) -> dict[str, Callable[[Path], Job]]:
    """Every test by name. Given its log directory, each builds what it needs and returns a job."""
    def ready(job: Job) -> Callable[[Path], Job]:
        return lambda logs: job

    def host(module: Path) -> Callable[[Path], Job]:
        return lambda logs: partial(_host_test, module, logs)

    return ({name: test.prepare for name, test in tests.items()}
            | {name: boot.prepare for name, boot in comparison.boots.items()}
            | {f"host/{module.stem.removeprefix('test_')}": host(module)
               for module in sorted(HOST_TESTS.glob("test_*.py"))}
            | {name: ready(check) for name, check in lint.CHECKS.items()})


def _timed(job: Job) -> tuple[list[Case], float]:
    started = time.monotonic()
    try:
        cases = job()
    except Error as error:
        cases = [Case(RUN, str(error))]
    return cases or [Case(RUN, "it checked nothing")], time.monotonic() - started


def main(among: str = "") -> int:
    """Run the tests that match ONLY, of those whose names start with `among`."""
    with table(REPO / "rig/tests/suite.toml") as entries:
        tests = {name: GuestTest(**entry) for name, entry in entries.items()}
    comparison = Comparison()
    catalogue = {name: test for name, test in _catalogue(tests, comparison).items()
                 if name.startswith(among)}
    names = chosen(catalogue, "test")

    guests = {name: [test] for name, test in tests.items()} | {
        name: [boot.test, replace(boot.test, stock=True)]
        for name, boot in comparison.boots.items()}
    if not among and not os.environ.get("ONLY"):
        # With their builds, these would take a cold run on two slow cores past 90 minutes.
        names = [name for name in names
                 if all(_arch(test) != "x86_64" for test in guests.get(name, ()))]
        say("The x86 boards are left out: make test ONLY='*' includes them")
    _build_kernels([test for name in names for test in guests.get(name, ())])

    results = cache.clone_directory() / "results"
    prepared = {}
    for name in names:
        cache.remove(results / name)
        (results / name).mkdir(parents=True)
        prepared[name] = catalogue[name](results / name)

    passed = failed = 0
    pool = ThreadPoolExecutor(jobs())
    try:
        running = {pool.submit(_timed, job): name for name, job in prepared.items()}
        for done in as_completed(running):
            cases, seconds = done.result()
            failures = [case for case in cases if case.failure]
            passed += len(cases) - len(failures)
            failed += len(failures)
            print(f"{'FAIL' if failures else 'ok':4}  {running[done]:32} "
                  f"{len(cases) - len(failures):3}/{len(cases):<3} {duration(seconds)}", flush=True)
            for case in cases:
                if case.result.startswith("SEED="):
                    print(f"      {case.result}")
            for case in failures:
                print(f"      {case.name}:\n{textwrap.indent(str(case.failure), ' ' * 10)}")
    finally:
        pool.shutdown(cancel_futures=True)
    if rows := comparison.report():
        print(f"\n{rows}")
    print(f"Logs: {results}\n{passed} passed, {failed} failed")
    return 1 if failed else 0

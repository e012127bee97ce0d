# SPDX-License-Identifier: GPL-2.0
"""The linters and type checkers. Upstream files are judged on our hunks only."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache as once, partial
from pathlib import Path

from ..base import REPO, StepFailed, Word, cache, capture, jobs
from ..build import ARCHES, checkout
from ..build.perf import PERF_FILES, make_perf
from ..series import LINUX, QEMU, Series, backport, export, snapshot
from .per_patch.compiles import VARIANTS, Compilation
from .tap import Case, passed

CHECKPATCH = ["scripts/checkpatch.pl", "--strict", "--show-types", "--terse", "--color=never"]

# The only exceptions, each with its reason
PATCH_IGNORE = [
    # Raised for every new file. It is a question, which no patch can answer.
    "FILE_PATH_CHANGES",
    # The source is a tarball, without the history that a Fixes: tag points into.
    "UNKNOWN_COMMIT_ID",
]
AS_PATCH = ["--no-signoff", "--ignore", ",".join(PATCH_IGNORE), "-"]

# It asks for kzalloc_obj(), which the older kernels lack.
AS_BACKPORT = ["--ignore", "ALLOC_WITH_SIZEOF", *AS_PATCH]

# Files that compile only as a part of another
BUILT_AS = {"kernel/sched/idle.c": "kernel/sched/build_policy.c"}


def _check(name: str, argv: Sequence[Word], cwd: Path = REPO, stdin: bytes = b"") -> Case:
    status, output = capture(argv, cwd, stdin)
    return Case(name, (output or f"exit status {status}") if status else None)


def _own_files() -> list[Path]:
    """What is not a part of either series."""
    return sorted(path for top in (".ci", "rig", "scripts") for path in (REPO / top).rglob("*")
                  if path.is_file() and not path.is_relative_to(QEMU.root))


def _patches(series: Series) -> dict[str, bytes]:
    mails = export.mails(series, *snapshot(series))
    return {name: mails[name] for name in mails["series"].decode().split()}


def _backported() -> dict[str, bytes]:
    """Those that differ from their originals, as mails without their new files"""
    return {patch.shown: b"Subject: %s---\n%s" % (patch.message.encode(), patch.hunks)
            for series in backport.backports().values()
            for patch in backport.by_name(series.parse(series.stored())).values()
            if patch not in backport.originals().values()}


def checkpatch(base: str, inputs: Mapping[str, bytes | Path]) -> list[Case]:
    """Of mails and files"""
    entering = threading.Lock()
    with ExitStack() as stack, ThreadPoolExecutor(jobs()) as pool:
        enter = once(lambda: stack.enter_context(
            checkout.enter(LINUX.source, base, "checkpatch", "Running checkpatch")).src)

        def check(name: str, each: bytes | Path, as_mail: list[str]) -> list[Case]:
            with entering:
                top = enter()
            return [_check(name, [*CHECKPATCH, "-f", each], top) if isinstance(each, Path)
                    else _check(name, [*CHECKPATCH, *as_mail], top, each)]

        def remembered(name: str) -> Case:
            as_mail = AS_BACKPORT if name.startswith("patches/backports/") else AS_PATCH
            return cache.remember(cache.digest(*CHECKPATCH, *as_mail, base, name, inputs[name]),
                                  partial(check, name, inputs[name], as_mail), passed)[0]

        cases = list(pool.map(remembered, inputs))
    return cases


def kernel_style() -> list[Case]:
    files = {str(path.relative_to(REPO)): path for path in _own_files()
             if path.suffix in (".c", ".h")}
    return checkpatch(snapshot(LINUX)[0], {**_patches(LINUX), **_backported(), **files})


def qemu_style() -> list[Case]:
    base, _ = snapshot(QEMU)
    cases = []
    with checkout.enter(QEMU.source, base, "checkpatch", "Running QEMU's checkpatch") as work:
        for name, patch in _patches(QEMU).items():
            _, output = capture(["scripts/checkpatch.pl", "--no-signoff", "--color=never", "-"],
                                work.src, patch)
            # Its exit status ignores warnings. The models are not meant for QEMU's MAINTAINERS.
            found = re.findall(r"(?m)^(?:ERROR|WARNING): (?!.*MAINTAINERS need updating)", output)
            cases.append(Case(name, output if found or "total: " not in output else None))
    return cases


def sparse() -> list[Case]:
    """sparse and W=1, on each kernel file that the series touches."""
    base, commit = snapshot(LINUX)
    added = LINUX.added_lines(base, commit)
    files = [path for path in added if path.endswith(".c")
             and not path.startswith("tools/") and "/tests/" not in path]
    arm64 = [path for path in files if re.match(ARCHES["x86_64"].foreign, path)]
    log = "".join(
        Compilation(VARIANTS[arch], commit, tuple(BUILT_AS.get(path, path)[:-1] + "o"
                                                  for path in own), tuple(own)).log()
        for arch, own in (("arm64", arm64), ("x86_64", sorted(set(files) - set(arm64)))))

    # An error elsewhere may mean that sparse gave up. It goes on after one about address spaces.
    ours = [found[0] for found in re.finditer(r"(?m)^(\S+?):(\d+):\d+: (warning|error): .*", log)
            if int(found[2]) in added.get(found[1], ())
            or found[3] == "error" and "different address spaces" not in found[0]]
    return [Case(f"sparse ran on {path}",
                 None if f"CHECK   {BUILT_AS.get(path, path)}" in log else "it did not")
            for path in files] + [Case("no new warning", "\n".join(ours) or None)]


def perf_warnings() -> list[Case]:
    """perf's own -Werror, which the guest's perf does without, on each file that the series has.
    Those that need libbpf are left out."""
    base, commit = snapshot(LINUX)
    arch = ARCHES["x86_64"]
    objects = [f"{found[1]}.o" for path in LINUX.added_lines(base, commit)
               if (found := re.fullmatch(r"tools/perf/(?!arch/(?!x86/)|util/bpf)(.*)\.c", path))]

    def check() -> list[Case]:
        try:
            with checkout.enter(LINUX.source, commit, "check-perf", "Compiling perf") as work:
                # A single object does not wait for this library's header.
                for targets in (["libsymbol/libsymbol.a"], objects):
                    make_perf(work, arch, "WERROR=1", "NO_JEVENTS=1",
                              *(work.obj / name for name in targets))
        except StepFailed as error:
            return [Case("no warning", str(error))]
        return [Case("no warning", None if objects else "no file was compiled")]

    return cache.remember(checkout.key(perf_warnings, arch.gcc, *objects,
                                       checkout.linux_files(commit, PERF_FILES)), check, passed)


def shell() -> list[Case]:
    scripts = [path for path in _own_files() if path.suffix == ".sh"
               or re.match(rb"#!/bin/(ba)?sh", path.read_bytes())]
    return [_check("shellcheck", ["shellcheck", "--external-sources",
                                  "--source-path=SCRIPTDIR", *scripts])]


def python() -> list[Case]:
    return [_check("flake8", ["flake8", "scripts"]),
            _check("mypy", ["mypy", "--strict", "--cache-dir=/dev/null", "scripts/glue"])]


CHECKS: dict[str, Callable[[], list[Case]]] = {
    "lint/checkpatch": kernel_style, "lint/qemu-checkpatch": qemu_style, "lint/sparse": sparse,
    "lint/perf": perf_warnings, "lint/shell": shell, "lint/python": python}

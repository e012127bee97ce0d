# SPDX-License-Identifier: GPL-2.0
"""The linters and type checkers. Upstream files are judged on our hunks only."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from . import REPO, build, cache, export, workshop
from .series import LINUX, QEMU, Series
from .steps import Word, clean_env
from .tap import Case

CHECKPATCH = ["scripts/checkpatch.pl", "--strict", "--show-types", "--terse", "--color=never"]

# The only exceptions, each with its reason
PATCH_IGNORE = [
    # Raised for every new file. It is a question, which no patch can answer.
    "FILE_PATH_CHANGES",
    # The source is a tarball, without the history that a Fixes: tag points into.
    "UNKNOWN_COMMIT_ID",
]
AS_PATCH = ["--no-signoff", "--ignore", ",".join(PATCH_IGNORE), "-"]

# Files that compile only as a part of another
BUILT_AS = {"kernel/sched/idle.c": "kernel/sched/build_policy.c"}


def _check(name: str, argv: Sequence[Word], cwd: Path = REPO, stdin: bytes = b"") -> Case:
    done = subprocess.run(argv, cwd=cwd, input=stdin, env=clean_env(), stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace")
    return Case(name, (output or f"exit status {done.returncode}") if done.returncode else None)


def _own_files() -> list[Path]:
    """What is not a part of either series."""
    return sorted(path for top in (".ci", "rig", "scripts") for path in (REPO / top).rglob("*")
                  if path.is_file() and not path.is_relative_to(QEMU.root))


def _patches(series: Series) -> dict[str, bytes]:
    mails = export.mails(series, *build.snapshot(series))
    return {name: mails[name] for name in mails["series"].decode().split()}


def checkpatch(base: str, inputs: Mapping[str, bytes | Path]) -> list[Case]:
    """Of mails and files. A pass is remembered; a failure may be only an interruption."""
    passed = {name: cache.directory("checkpatch-passed")
              / cache.digest(Path(__file__), base, name, each) for name, each in inputs.items()}
    cases = {name: Case(name) for name in inputs}
    if missing := [name for name in inputs if not passed[name].exists()]:
        with workshop.enter(LINUX.source, base, "checkpatch", "Running checkpatch") as shop:
            for name in missing:
                each = inputs[name]
                cases[name] = (
                    _check(name, [*CHECKPATCH, "-f", each], shop.src) if isinstance(each, Path)
                    else _check(name, [*CHECKPATCH, *AS_PATCH], shop.src, each))
                if not cases[name].failure:
                    passed[name].touch()
    return list(cases.values())


def kernel_style() -> list[Case]:
    files = {str(path.relative_to(REPO)): path for path in _own_files()
             if path.suffix in (".c", ".h")}
    return checkpatch(build.snapshot(LINUX)[0], {**_patches(LINUX), **files})


def qemu_style() -> list[Case]:
    base, _ = build.snapshot(QEMU)
    cases = []
    with workshop.enter(QEMU.source, base, "checkpatch", "Running QEMU's checkpatch") as shop:
        for name, patch in _patches(QEMU).items():
            done = subprocess.run(["scripts/checkpatch.pl", "--no-signoff", "--color=never", "-"],
                                  cwd=shop.src, input=patch, capture_output=True)
            output = (done.stdout + done.stderr).decode()
            # Its exit status ignores warnings. The models are not meant for QEMU's MAINTAINERS.
            found = re.findall(r"(?m)^(?:ERROR|WARNING): (?!.*MAINTAINERS need updating)", output)
            cases.append(Case(name, output if found or "total: " not in output else None))
    return cases


def _sparse_log(arch: build.Arch, commit: str, files: list[str]) -> str:
    checker = build.sparse()

    def run(out: Path) -> None:
        with workshop.enter(LINUX.source, commit, f"sparse-{arch.name}",
                            f"Running sparse for {arch.name}") as shop:
            build.configure(shop, arch, partial=False, flavor="test")
            objects = [BUILT_AS.get(path, path).removesuffix(".c") + ".o" for path in files]
            for name in objects:
                (shop.obj / name).unlink(missing_ok=True)
            build.kbuild(shop, arch, "C=2", "W=1", f"CHECK={checker}", *objects)
            (out / "log").write_text(shop.relative(shop.step.log.read_text()))

    # The kernel's path stands for its source, its configuration and the compiler.
    key = cache.digest(Path(__file__), str(build.kernel(arch, stock=False)), str(checker), *files)
    return (cache.product(f"sparse-log-{arch.name}", key, run) / "log").read_text()


def sparse() -> list[Case]:
    """sparse and W=1, on each kernel file that the series touches."""
    base, commit = build.snapshot(LINUX)
    added = LINUX.added_lines(base, commit)
    files = [path for path in added if path.endswith(".c")
             and not path.startswith("tools/") and "/tests/" not in path]
    arm64 = [path for path in files if re.match(build.ARCHES["x86_64"].foreign, path)]
    log = (_sparse_log(build.ARCHES["arm64"], commit, arm64)
           + _sparse_log(build.ARCHES["x86_64"], commit, sorted(set(files) - set(arm64))))

    # An error elsewhere may mean that sparse gave up. It goes on after one about address spaces.
    ours = [found[0] for found in re.finditer(r"(?m)^(\S+?):(\d+):\d+: (warning|error): .*", log)
            if int(found[2]) in added.get(found[1], ())
            or found[3] == "error" and "different address spaces" not in found[0]]
    # kbuild skips a sparse that it finds too old, and succeeds.
    return [Case(f"sparse ran on {path}",
                 None if f"CHECK   {BUILT_AS.get(path, path)}" in log else "it did not")
            for path in files] + [Case("no new warning", "\n".join(ours) or None)]


def shell() -> list[Case]:
    scripts = [path for path in _own_files() if path.suffix == ".sh"
               or re.match(rb"#!/bin/(ba)?sh", path.read_bytes())]
    return [_check("shellcheck", ["shellcheck", "--external-sources",
                                  "--source-path=SCRIPTDIR", *scripts])]


def python() -> list[Case]:
    with tempfile.TemporaryDirectory(dir=cache.root()) as scratch:
        return [_check("flake8", ["flake8", "scripts"]),
                _check("mypy", ["mypy", "--strict", f"--cache-dir={scratch}", "scripts/glue"])]


CHECKS: dict[str, Callable[[], list[Case]]] = {
    "lint/checkpatch": kernel_style, "lint/qemu-checkpatch": qemu_style, "lint/sparse": sparse,
    "lint/shell": shell, "lint/python": python}

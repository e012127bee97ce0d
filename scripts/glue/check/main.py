# SPDX-License-Identifier: GPL-2.0
"""The order of the checks, and the memory of those that have passed."""

import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import Error, build, cache, export, workshop
from ..series import LINUX, Topic, message, topics
from ..steps import chosen
from . import applies, boots, compiles, texts
from .common import Check, changed, is_kernel_code

WHOLE = "series"


class Run:
    def __init__(self) -> None:
        self.verdicts: list[bool] = []
        # Those whose objects for modules are of this run
        self.modular: set[build.Arch] = set()

    def report(self, subject: str, name: str, failure: str | None, note: str = "") -> bool:
        self.verdicts.append(not failure)
        print(f"{'FAIL' if failure else 'ok':4}  {subject}: {name}{note}"
              + (f"\n{textwrap.indent(failure, ' ' * 10)}" if failure else ""), flush=True)
        return not failure

    def check(self, subject: str, check: Check | None) -> bool:
        if not check:
            return True
        passed = cache.directory("checked") / check.key
        if passed.exists():
            return self.report(subject, check.name, None, " (remembered)")
        try:
            check.run()
        except Error as error:
            return self.report(subject, check.name, str(error))
        passed.touch()
        return self.report(subject, check.name, None)

    def build(self, subject: str, arch: build.Arch, flavor: str, commit: str,
              objects: str = "") -> Path | None:
        """The cache of builds is its memory."""
        name = f"builds for {arch.name}, {'as modules' if flavor == 'modules' else 'built in'}"
        try:
            image = build.kernel(arch, False, flavor, commit, objects)
        except Error as error:
            self.report(subject, name, str(error))
            return None
        self.report(subject, name, None)
        return image


def _patches(among: list[Topic]) -> Iterator[tuple[str, Topic, str]]:
    for topic in among:
        for number, commit in enumerate(topic.commits, 1):
            yield f"{topic.name} {number}/{len(topic.commits)}", topic, commit


def _texts(run: Run, base: str, tip: str, among: list[Topic]) -> None:
    mails = export.mails(LINUX, base, tip)
    for topic in among:
        own = [name for name in mails["series"].decode().split()
               if name.startswith(f"{topic.name}/")]
        for (subject, _, commit), name in zip(_patches([topic]), own, strict=True):
            run.check(subject, texts.checkpatch(base, name, mails[name]))
            run.check(subject, texts.kernel_doc(commit))
        run.check(topic.name, texts.maintainers(topic))
        run.check(topic.name, texts.sphinx(topic))


def _kernels(run: Run, subject: str, commit: str) -> Iterator[Check]:
    """Build both kinds for each architecture. Yields the boots of those that are built in."""
    paths = changed(f"{commit}^", commit)
    for arch in build.ARCHES.values() if any(map(is_kernel_code, paths)) else ():
        if image := run.build(subject, arch, "test", commit):
            yield boots.boot(arch, commit, image)
        modular = f"check-{arch.name}-kernel"
        # A header can cost minutes. They are spent once, for the kernel that is built in.
        if arch not in run.modular or any("include/" in path for path in paths):
            workshop.copy_objects(LINUX.source, arch.name, modular)
            run.modular.add(arch)
        run.build(subject, arch, "modules", commit, modular)


def _builds(run: Run, base: str, among: list[Topic]) -> None:
    """The checkout only moves forward, since each move costs a rebuild. A guest boots beside
    the next build, which spends much of its time on one core."""
    with_stock = []
    with ThreadPoolExecutor(1) as pool:
        booting = []
        for subject, topic, commit in _patches(among):
            each = [*compiles.compilations(compiles.EVERY_PATCH, topic, f"{commit}^", commit)]
            if commit == topic.commits[-1]:
                each += compiles.compilations(compiles.EVERY_TIP, topic, f"{topic.commits[0]}^",
                                              commit)
            with_stock += [(subject, compilation.no_new_warning(base)) for compilation in each
                           if run.check(subject, compilation.compiles())]
            for arch in build.ARCHES.values():
                for check in boots.tools(arch, commit):
                    run.check(subject, check)
            booting += [pool.submit(run.check, subject, boot)
                        for boot in _kernels(run, subject, commit)]
        for boot_result in booting:
            boot_result.result()
    for subject, check in with_stock:
        run.check(subject, check)


def main() -> int:
    base, tip = build.snapshot(LINUX)
    store = LINUX.source.store()
    if message(store, tip).startswith("Uncommitted changes"):
        raise Error("tree/linux has uncommitted changes, which belong to no patch yet")
    found = topics(store, base, tip)
    names = chosen([*(topic.name for topic in found), WHOLE], "topic")
    among = [topic for topic in found if topic.name in names]

    run = Run()
    if WHOLE in names:
        for check in applies.checks(base, tip):
            run.check(WHOLE, check)
    _texts(run, base, tip, among)
    _builds(run, base, among)
    print(f"{run.verdicts.count(True)} passed, {run.verdicts.count(False)} failed")
    return 0 if all(run.verdicts) else 1

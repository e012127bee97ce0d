# SPDX-License-Identifier: GPL-2.0
"""The order of the checks, and the memory of those that have passed."""

import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import Error, build, cache, export
from ..series import LINUX, Topic, message, topics
from ..steps import chosen
from . import applies, boots, compiles, texts
from .common import Check, changed, is_kernel_code

WHOLE = "series"


class Run:
    def __init__(self) -> None:
        self.verdicts: list[bool] = []

    def report(self, subject: str, name: str, failure: str | None, note: str = "") -> None:
        self.verdicts.append(not failure)
        print(f"{'FAIL' if failure else 'ok':4}  {subject}: {name}{note}"
              + (f"\n{textwrap.indent(failure, ' ' * 10)}" if failure else ""), flush=True)

    def check(self, subject: str, check: Check | None) -> None:
        if not check:
            return
        passed = cache.directory("checked") / check.key
        if passed.exists():
            return self.report(subject, check.name, None, " (remembered)")
        try:
            check.run()
        except Error as error:
            return self.report(subject, check.name, str(error))
        passed.touch()
        self.report(subject, check.name, None)

    def build(self, subject: str, arch: build.Arch, flavor: str, commit: str) -> Path | None:
        """The cache of builds is its memory."""
        name = f"builds for {arch.name}, {'as modules' if flavor == 'modules' else 'built in'}"
        try:
            image = build.kernel(arch, False, flavor, commit)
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


def _sweep(run: Run, base: str, among: list[Topic], flavor: str) -> None:
    """One flavor at a time, since both share their objects. A guest boots beside the next build,
    which spends most of its time in the linker, on one core."""
    with ThreadPoolExecutor(1) as pool:
        booting = []
        for subject, topic, commit in _patches(among):
            for variant in compiles.EVERY_PATCH:
                if variant.flavor != flavor:
                    continue
                run.check(subject, compiles.compiles(variant, base, topic, f"{commit}^", commit))
                if flavor == "test":
                    for check in boots.tools(variant.arch, commit):
                        run.check(subject, check)
                if not any(map(is_kernel_code, changed(f"{commit}^", commit))):
                    continue
                image = run.build(subject, variant.arch, flavor, commit)
                if image and flavor == "test":
                    booting.append(pool.submit(run.check, subject,
                                               boots.boot(variant.arch, commit, image)))
            if flavor == "test" and commit == topic.commits[-1]:
                for variant in compiles.EVERY_TIP:
                    run.check(topic.name, compiles.compiles(variant, base, topic,
                                                            f"{topic.commits[0]}^", commit))
        for each in booting:
            each.result()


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
    for flavor in ("test", "modules"):
        _sweep(run, base, among, flavor)
    print(f"{run.verdicts.count(True)} passed, {run.verdicts.count(False)} failed")
    return 0 if all(run.verdicts) else 1

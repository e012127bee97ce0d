# SPDX-License-Identifier: GPL-2.0
"""The series goes on with a carrier's tools, topic by topic, and onto other kernels."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import Error, cache, export, sources, table
from ..git import Git
from ..series import LINUX, StoredTopic, with_needs
from ..sources import Source
from ..steps import Step
from .common import Check, changed, content, key


def alone(base: str, topics: list[StoredTopic]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        git = LINUX.source.store().using(Path(scratch, "index"))
        git("read-tree", base)
        for patch in (patch for topic in topics for patch in topic.patches):
            patch.stage(git, "stock with only the topics that it needs")


def _onto(source: Source, base: str, tip: str) -> None:
    """Only the files that the series edits are unpacked. git am and quilt must agree."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        export.write(export.mails(LINUX, base, tip), scratch / "out")
        tarball = source.download()
        step = Step(f"Applying the series to {source.version}", cache.log("applies"))
        (scratch / "git").mkdir()
        step.run(["tar", "-xf", tarball, "--strip-components=1", "--no-same-owner", "--wildcards",
                  "--no-wildcards-match-slash", *(f"*/{path}" for path in changed(base, tip, "M"))],
                 scratch / "git")
        shutil.copytree(scratch / "git", scratch / "quilt")

        git = Git(scratch / "git/.git", scratch / "git")
        git("init")
        git("add", "--all", "--force")
        git("commit", "-m", source.version)
        git("am", *(scratch / "out" / patch
                    for patch in (scratch / "out/series").read_text().split()))
        step.run(["quilt", "--quiltrc=-", "push", "-a", "--fuzz=0"], scratch / "quilt",
                 {"QUILT_PATCHES": str(scratch / "out")})
        if subprocess.run(["diff", "-rq", "-x.git", "-x.pc", "git", "quilt"],
                          cwd=scratch).returncode:
            raise Error("git am and quilt give different trees")


def checks(base: str, tip: str) -> Iterator[Check]:
    stored = LINUX.parse(LINUX.render(LINUX.source.store(), base, tip))
    for topic in stored:
        topics = with_needs(stored, [topic.name])
        yield Check(f"{topic.name} applies alone", partial(alone, base, topics),
                    key(alone, base, repr(topics)))
    with table(sources.PINS) as pins:
        others = [replace(LINUX.source, **pin) for pin in pins["also"]]
    for source in (LINUX.source, *others):
        yield Check(f"git am and quilt on {source.version}", partial(_onto, source, base, tip),
                    key(checks, source.sha256, repr(stored), content(tip), Path(export.__file__)))

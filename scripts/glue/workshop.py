# SPDX-License-Identifier: GPL-2.0
"""The shared checkouts in which everything is built.

Each source has one, moved to whichever commit is wanted. Only the files that
differ are touched, so stock after patched, or a second clone, is an
incremental build.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .sources import Source
from .steps import Step, StepFailed, Word


@dataclass(frozen=True)
class Workshop:
    step: Step
    commit: str
    src: Path
    obj: Path

    def run(self, argv: Sequence[Word], cwd: Path | None = None, **env: str) -> None:
        self.step.run(argv, cwd or self.obj, {
            "CCACHE_DIR": str(cache.directory("ccache")), "CCACHE_MAXSIZE": "2G",
            # Without this a miss runs the preprocessor twice.
            "CCACHE_DEPEND": "1",
            "PYTHONDONTWRITEBYTECODE": "1", "PYTHON": sys.executable, **env})

    def relative(self, output: str) -> str:
        """With the paths of sources as any tree has them"""
        return output.replace(f"{self.src}/", "").replace("../src/", "")


@contextmanager
def enter(source: Source, commit: str, name: str, title: str) -> Iterator[Workshop]:
    """Hold the checkout at `commit`, with the lasting object directory `name`."""
    home = cache.directory("build", source.name)
    with cache.lock(f"build-{source.name}") as lock:
        step = Step(title, cache.log(f"{source.name}-{name}"), lock)

        # A killed compiler can leave half a file that make would trust.
        # ccache makes starting over cheap.
        unfinished = home / f"{name}.unfinished"
        if unfinished.exists():
            cache.remove(home / name)
        unfinished.touch()

        shop = Workshop(step, commit, cache.directory("build", source.name, "src"),
                        cache.directory("build", source.name, name))
        (home / "index.lock").unlink(missing_ok=True)
        step.run(["git", "read-tree", "--reset", "-u", commit], shop.src,
                 source.store().using(home / "index", shop.src).env())
        try:
            yield shop
        except StepFailed as error:
            unfinished.unlink()
            # The file to edit is not the one in this checkout.
            raise StepFailed(shop.relative(str(error))) from error
        unfinished.unlink()


def copy_objects(source: Source, old: str, new: str) -> None:
    """Let one object directory start from another, where that is less to rebuild."""
    home = cache.directory("build", source.name)
    with cache.lock(f"build-{source.name}"):
        if (home / old).exists() and not (home / f"{old}.unfinished").exists():
            unfinished = home / f"{new}.unfinished"
            unfinished.touch()
            cache.remove(home / new)
            subprocess.run(["cp", "-a", home / old, home / new], check=True)
            # objtool's commands name their directory, and every object depends on objtool.
            for command in (home / new / "tools").rglob(".*.cmd"):
                command.write_text(command.read_text().replace(f"{home / old}/", f"{home / new}/"))
            unfinished.unlink()

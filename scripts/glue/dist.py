# SPDX-License-Identifier: GPL-2.0
"""make dist: a tarball of the last commit, the same bytes from every clone."""

import gzip
import os
from pathlib import Path

from . import REPO, Error
from .git import Git
from .series import LINUX
from .steps import say


def main() -> int:
    if not (REPO / ".git").exists():
        raise Error(f"make dist packs a commit, and {REPO} is not a git clone")
    git = Git(REPO / ".git", REPO)
    if git("status", "--porcelain"):
        say("note: packing the last commit, without the uncommitted changes")
    name = f"uncore-series-{LINUX.source.version}-g{git('rev-parse', 'HEAD')[:12]}"
    tar = git.raw("-c", "tar.umask=022", "archive", f"--prefix={name}/", "HEAD")

    out = Path(os.environ.get("OUT") or REPO / "dist").expanduser()
    out.mkdir(parents=True, exist_ok=True)
    path, partial = out / f"{name}.tar.gz", out / f"{name}.partial"
    partial.write_bytes(gzip.compress(tar, mtime=0))
    partial.rename(path)
    print(path.resolve())
    return 0

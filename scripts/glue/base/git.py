# SPDX-License-Identifier: GPL-2.0
"""git, cut off from the user's configuration so that every hash is reproducible."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .errors import Error
from .steps import Word, clean_env

# Not a person and not an address: whoever sends a patch puts their own in.
NAME = "uncore-series"
EMAIL = "uncore-series@example.invalid"
DATE = "2026-12-25T00:00:00+0000"

ATTRIBUTES = Path(__file__).with_name("gitattributes")


class GitError(Error):
    """git ran, and failed."""


@dataclass(frozen=True)
class Git:
    git_dir: Path
    work_tree: Path | None = None
    index: Path | None = None

    def using(self, index: Path, work_tree: Path | None = None) -> "Git":
        return replace(self, index=index, work_tree=work_tree or self.work_tree)

    def env(self) -> dict[str, str]:
        env = {"GIT_DIR": str(self.git_dir), "GIT_CONFIG_GLOBAL": "/dev/null",
               "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": "/dev/null"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": NAME, f"GIT_{role}_EMAIL": EMAIL, f"GIT_{role}_DATE": DATE}
        if self.work_tree:
            env["GIT_WORK_TREE"] = str(self.work_tree)
        if self.index:
            env["GIT_INDEX_FILE"] = str(self.index)
        return env

    def raw(self, *args: Word, stdin: bytes = b"") -> bytes:
        done = subprocess.run(["git", "-c", "core.quotePath=false", "-c",
                               f"core.attributesFile={ATTRIBUTES}", *args], input=stdin,
                              capture_output=True, env=clean_env() | self.env(),
                              cwd=self.work_tree or self.git_dir)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def __call__(self, *args: Word, stdin: bytes = b"") -> str:
        return self.raw(*args, stdin=stdin).decode(errors="replace").rstrip("\n")

    def resolve(self, ref: str) -> str:
        """Empty if there is no such ref"""
        return self("for-each-ref", "--format=%(objectname)", ref)

    def commit_index(self, message: str, parent: str | None = None) -> str:
        parents = ("-p", parent) if parent else ()
        return self("commit-tree", *parents, self("write-tree"), stdin=message.encode())

    def commit_changes(self, parent: str, commits: Iterable[tuple[str, Iterable[bytes]]]) -> str:
        """The tip of a line of commits, with no index. Each is a message, and its changes in
        fast-import's language."""
        committer = self.raw("var", "GIT_COMMITTER_IDENT")
        with subprocess.Popen(["git", "-c", "core.compression=1", "fast-import", "--quiet",
                               "--depth=0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, env=clean_env() | self.env()) as git:
            assert git.stdin
            with suppress(BrokenPipeError):
                git.stdin.write(b"reset refs/line\nfrom %s\n" % (parent or "0" * 40).encode())
                for message, changes in commits:
                    git.stdin.write(b"commit refs/line\nmark :1\ncommitter %sdata %d\n%s\n"
                                    % (committer, len(message.encode()), message.encode()))
                    git.stdin.writelines(changes)
            tip, errors = git.communicate(b"get-mark :1\nreset refs/line\n")
        if git.returncode:
            raise GitError(f"git fast-import failed: {errors.decode(errors='replace').strip()}")
        return tip.decode().strip()

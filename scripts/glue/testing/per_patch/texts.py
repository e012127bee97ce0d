# SPDX-License-Identifier: GPL-2.0
"""The checks that only read: kernel-doc, Sphinx and MAINTAINERS."""

import re
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path

from ...base import Error, Word, capture
from ...series import LINUX, Topic, export
from . import Check, changed, content, expect_none_new, is_kernel_code, key

TOOLS = ("MAINTAINERS", "Makefile", ".mailmap", ".get_maintainer.ignore", "scripts", "tools/docs",
         "tools/lib/python")
SPHINX = ("Documentation/conf.py", "Documentation/sphinx", "Documentation/sphinx-static",
          "Documentation/images", "Documentation/ABI/README", "tools/net/ynl/pyynl")

# Upstream's comments on these structures describe none of their members.
KERNEL_DOC_EXCEPTION = re.compile(r".* not described in '(hw_perf_event|perf_event|pmu)'")


@contextmanager
def _part(commit: str, *paths: str) -> Iterator[Path]:
    """A checkout of the kernel's tools, and of those of the paths that the commit has."""
    present = [line.partition("\t")[2] for line in content(commit, *TOOLS, *paths).splitlines()]
    archive = LINUX.source.store().raw("archive", commit, "--", *present)
    with tempfile.TemporaryDirectory() as top, tarfile.open(fileobj=BytesIO(archive)) as tar:
        tar.extractall(top)
        yield Path(top)


def _output(argv: Sequence[Word], top: Path, stdin: bytes = b"", **env: str) -> str:
    status, output = capture(argv, top, stdin, **env)
    if status:
        raise Error(f"{argv[0]} failed:\n{output}")
    return output.replace(f"{top}/", "")


def _kernel_doc(commit: str, paths: list[str]) -> str:
    with _part(commit, *paths) as top:
        present = [path for path in paths if (top / path).exists()]
        log = _output(["scripts/kernel-doc", "-none", "-Wall", *present], top) if present else ""
    return KERNEL_DOC_EXCEPTION.sub("", log)


def kernel_doc(commit: str) -> Check | None:
    paths = [path for path in changed(f"{commit}^", commit)
             if path.endswith((".c", ".h")) and is_kernel_code(path)]

    def run() -> None:
        expect_none_new(_kernel_doc(commit, paths), _kernel_doc(f"{commit}^", paths))

    return Check("kernel-doc", run, key(kernel_doc, content(commit, *paths, *TOOLS),
                                        content(f"{commit}^", *paths))) if paths else None


def _sphinx(commit: str, pages: list[str]) -> str:
    """An index brings its whole directory along."""
    with _part(commit, *SPHINX, *(page.removesuffix("/index.rst") for page in pages)) as top:
        docs = top / "Documentation"
        (docs / "ABI/testing").mkdir(exist_ok=True)
        (docs / "index.rst").write_text(
            "Pages\n=====\n\n.. toctree::\n   :glob:\n\n   **\n\n.. kernel-abi:: testing\n")
        # Debian's Sphinx is for Debian's Python.
        return _output(["/usr/bin/sphinx-build", "-q", "-b", "html", docs, top / "html"], top,
                       srctree=str(top))


def sphinx(topic: Topic) -> Check | None:
    old, new = f"{topic.commits[0]}^", topic.commits[-1]
    pages = [path for path in changed(old, new) if path.startswith("Documentation/")]
    if not pages:
        return None
    return Check("Sphinx", lambda: expect_none_new(_sphinx(new, pages), _sphinx(old, pages)),
                 key(sphinx, content(new, *pages, *SPHINX), content(old, *pages)))


def _ask(top: Path, *arguments: Word, stdin: bytes = b"") -> list[str]:
    return _output(["scripts/get_maintainer.pl", "--no-tree", "--no-git-fallback", "--no-rolestats",
                    *arguments], top, stdin).splitlines()


def _maintainers(topic: Topic) -> None:
    added = changed(f"{topic.commits[0]}^", topic.commits[-1], "A")
    with _part(topic.commits[-1], *added) as top:
        for path in added:
            if _ask(top, "--no-email", "--subsystem", "-f", path) == ["THE REST"]:
                raise Error(f"no section of MAINTAINERS covers {path}")
        # Maintainers get it, and reviewers and lists a copy.
        diff = LINUX.source.store().raw("diff", f"{topic.commits[0]}^", topic.commits[-1])
        to = _ask(top, "--no-r", "--no-l", stdin=diff)
        wanted = ([f"To: {who}" for who in to]
                  + [f"Cc: {who}" for who in _ask(top, stdin=diff) if who not in to])
    if [found[0].strip() for found in export.RECIPIENT.finditer(topic.cover)] != wanted:
        raise Error("\n".join(["the cover letter should end with:", *wanted]))


def maintainers(topic: Topic) -> Check:
    return Check("MAINTAINERS and recipients", partial(_maintainers, topic),
                 key(maintainers, topic.cover, content(topic.commits[-1]),
                     content(f"{topic.commits[0]}^")))

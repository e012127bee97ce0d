# SPDX-License-Identifier: GPL-2.0
"""A patch series as this repository stores it, and as git commits: both directions.

docs/contributing.md describes the stored form.
"""

import os
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..base import REPO, Error, Git, GitError, cache
from . import sources

COVER = re.compile(r"cover: ([a-z0-9][a-z0-9-]*): (.+)", re.DOTALL)
COVER_FILE = "cover-letter"
NEW_FILE = "New-file: "
RFC = "RFC: "
# The index is written from the series, a backport is a series of its own, and the rest is left by
# editors.
NOT_STORED = re.compile(r"^patches/(README.md$|backports/|left-out.toml$)"
                        r"|~$|\.(orig|rej)$|/\.[^/]*\.sw.$|/__pycache__/")


class File(NamedTuple):
    data: bytes
    executable: bool = False


class Patch(NamedTuple):
    shown: str
    message: str
    hunks: bytes
    new_files: dict[str, File]

    def stage(self, git: Git, target: str) -> None:
        """Apply it to the index. `target` says what that holds."""
        for path, file in self.new_files.items():
            if git("ls-files", "--", path):
                raise Error(f"{self.shown} adds {path}, which {target} has already")
            blob = git("hash-object", "-w", "--stdin", stdin=file.data)
            git("update-index", "--add", "--cacheinfo", "100755" if file.executable else "100644",
                blob, path)
        try:
            if self.hunks:
                git("apply", "--cached", "--whitespace=nowarn", stdin=self.hunks)
        except GitError as error:
            cause = str(error).splitlines()[0].partition(" failed: ")[2].removeprefix("error: ")
            raise Error(f"{self.shown} does not apply to {target}: {cause}") from error

    def paths(self) -> set[str]:
        """All that it adds, edits, moves or deletes"""
        return {*self.new_files, *(path.decode() for pair in re.findall(
            rb"(?m)^diff --git a/(.+) b/(.+)", self.hunks) for path in pair)}

    def edited(self) -> set[str]:
        """The paths that it needs to find"""
        return {path.decode() for path in re.findall(rb"(?m)^--- a/(\S+)", self.hunks)
                } - self.new_files.keys()

    def unstage(self, git: Git) -> bool:
        """Take it out of the index. False if it is not in there."""
        try:
            if self.hunks:
                git("apply", "--cached", "--reverse", "--whitespace=nowarn", stdin=self.hunks)
            if self.new_files:
                git("ls-files", "--error-unmatch", "--", *self.new_files)
        except GitError:
            return False
        return True


class StoredTopic(NamedTuple):
    name: str
    cover: str
    patches: list[Patch]


class Topic(NamedTuple):
    name: str
    cover: str
    commits: list[str]


@dataclass(frozen=True)
class Series:
    name: str
    root: Path
    # The top-level directories in which the series may add files. Everything
    # in them, and in patches/, belongs to the series.
    directories: tuple[str, ...]

    @property
    def source(self) -> sources.Source:
        return sources.source(self.name)

    def stored(self) -> dict[str, File]:
        files = {}
        for top in ("patches", *self.directories):
            for path in sorted(self._path(top).rglob("*")):
                name = f"{top}/{path.relative_to(self._path(top))}"
                if path.is_file() and not NOT_STORED.search(name):
                    files[name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
        return files

    def key(self) -> str:
        return cache.digest(repr(self.stored()))

    def commits(self) -> tuple[str, str]:
        """The base, and the tip of the stored series on top of it, in the source's store."""
        store, base = self.source.store(), self.source.base()
        ref = f"refs/series/{cache.digest(base, self.key(), store.env()['GIT_AUTHOR_DATE'])}"
        if not store.resolve(ref):
            store("update-ref", ref, self.apply(self.parse(self.stored()), base))
        return base, store.resolve(ref)

    def parse(self, files: dict[str, File]) -> list[StoredTopic]:
        unused = dict(files)

        def take(path: str) -> File:
            if path not in unused:
                why = "is named twice" if path in files else "is missing"
                raise Error(f"{self._shown(path)} {why} in the series")
            return unused.pop(path)

        found: list[StoredTopic] = []
        for entry in take("patches/series").data.decode().split():
            name = entry.split("/")[0]
            if not found or found[-1].name != name:
                cover = take(f"patches/{name}/{COVER_FILE}").data.decode()
                found.append(StoredTopic(name, cover, []))
            found[-1].patches.append(self._patch(entry, take))
        if unused:
            raise Error(f"no patch owns {', '.join(map(self._shown, unused))}. "
                        f"Add a new file in tree/{self.name}, commit it, and run make refresh")
        self._rewind([patch for topic in found for patch in topic.patches])
        return found

    def _patch(self, entry: str, take: Callable[[str], File]) -> Patch:
        return read_patch(self._shown(f"patches/{entry}"), take(f"patches/{entry}"), take)

    def _rewind(self, patches: list[Patch]) -> None:
        for place, patch in enumerate(patches, 1):
            for path, file in patch.new_files.items():
                patch.new_files[path] = _as_added(path, file, patches[place:])

    def apply(self, stored: list[StoredTopic], base: str) -> str:
        """The index holds only the files that the patches name: a whole one is slow to write."""
        paths = {path for topic in stored for patch in topic.patches for path in patch.paths()}
        source = self.source
        commits: list[tuple[str, list[bytes]]] = []
        with tempfile.TemporaryDirectory() as scratch:
            git = source.store().using(Path(scratch, "index"))
            git("update-index", "--index-info", stdin=git.raw("ls-tree", base, "--", *paths))
            for topic in stored:
                commits.append((f"cover: {topic.name}: {topic.cover}", []))
                for patch in topic.patches:
                    patch.stage(git, source.title)
                    own = patch.paths()
                    left = git.raw("ls-files", "--stage", "--", *own)
                    commits.append((patch.message, [
                        *(f"D {path}\n".encode() for path in own),
                        re.sub(rb"(?m)^(\d+ \w+) 0\t", rb"M \1 ", left)]))
        return git.commit_changes(base, commits) if commits else base

    def read(self, commit: str, path: str) -> bytes:
        return self.source.store().raw("cat-file", "blob", f"{commit}:{path}")

    def variant(self, commit: str, files: Mapping[str, bytes]) -> str:
        """A child of the commit, in which these files have other content."""
        git = self.source.store()
        return git.commit_changes(commit, [("A variant\n", [
            f"M {git('ls-tree', commit, '--', path).split()[0]} "
            f"{git('hash-object', '-w', '--stdin', stdin=data)} {path}\n".encode()
            for path, data in files.items()])])

    def changed(self, old: str, new: str, status: str = "AM") -> list[str]:
        return self.source.store()("diff-tree", "-r", "--name-only", f"--diff-filter={status}",
                                   old, new).splitlines()

    def added_lines(self, base: str, commit: str) -> dict[str, set[int]]:
        added: dict[str, set[int]] = {}
        lines: set[int] = set()
        for line in self.source.store()("diff-tree", "-p", "-U0", base, commit).splitlines():
            if line.startswith("+++ b/"):
                lines = added.setdefault(line.removeprefix("+++ b/"), set())
            elif hunk := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))? @@", line):
                lines.update(range(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1)))
        return added

    def render(self, git: Git, base: str, tip: str) -> dict[str, File]:
        """The stored form of these commits, before numbered() has named the patches."""
        files: dict[str, File] = {}
        owners: dict[str, str] = {}
        order = ""
        for topic in topics(git, base, tip):
            files[f"patches/{topic.name}/{COVER_FILE}"] = File(topic.cover.encode())
            for commit in topic.commits:
                text = message(git, commit)
                subject = text.splitlines()[0]
                entry = f"{topic.name}/{slug(text)}.patch"
                if f"patches/{entry}" in files:
                    raise Error(f"two commits are called '{subject}': reword one")
                added, edited = self._changes(git, commit, subject, owners)
                files[f"patches/{entry}"] = patch_file(
                    text, added, diff(git, f"{commit}^", commit, *edited) if edited else b"")
                order += f"{entry}\n"
        return (files | {path: _read_file(git, tip, path) for path in owners}
                | {"patches/series": File(order.encode())})

    def _changes(self, git: Git, commit: str, subject: str,
                 owners: dict[str, str]) -> tuple[list[str], list[str]]:
        """The paths that a commit adds, and those that it edits, moves or deletes."""
        added, edited = [], []
        for line in git("diff-tree", "-r", "-M", "--name-status", f"{commit}^", commit).split("\n"):
            status, *paths = line.split("\t")
            if not paths:
                raise Error(f"'{subject}' changes nothing: drop it")
            if paths[0] in owners and status != "M":
                raise Error(f"'{subject}' removes {paths[0]}, which '{owners[paths[0]]}' adds. "
                            "Fold the change into that commit with git rebase -i")
            if status != "A":
                edited += paths
            elif paths[0].split("/")[0] in self.directories:
                added += paths
                owners[paths[0]] = subject
            else:
                raise Error(f"'{subject}' adds {paths[0]}, but new files can be stored only "
                            f"under {', '.join(self.directories)}")
        return added, edited

    def write(self, files: dict[str, File]) -> list[str]:
        """Make the repository hold exactly these files. Returns what changed."""
        return self._replace(self.stored(), files)

    def _replace(self, old: dict[str, File], files: dict[str, File]) -> list[str]:
        changed = sorted(name for name in old | files if old.get(name) != files.get(name))
        for name in changed:
            path = self._path(name)
            if name in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files[name].data)
                path.chmod(0o755 if files[name].executable else 0o644)
            else:
                path.unlink()
                if not any(path.parent.iterdir()):
                    os.removedirs(path.parent)
        return [f"{'wrote' if name in files else 'removed'} {self._shown(name)}"
                for name in changed]

    def _path(self, name: str) -> Path:
        return self.root / name

    def _shown(self, name: str) -> str:
        return os.path.relpath(self._path(name), REPO)


MAINLINE = Series("linux", REPO,
                  ("Documentation", "arch", "drivers", "fs", "include", "kernel", "tools"))
QEMU = Series("qemu", REPO / "rig/qemu", ("accel", "configs", "hw", "include", "target"))


def numbered(files: dict[str, File]) -> dict[str, File]:
    """With each patch's place in its topic in its name, as the cover letter counts them"""
    names, order = {}, files["patches/series"].data.decode().split()
    for topic, entries in groupby(order, lambda entry: entry.partition("/")[0]):
        for number, entry in enumerate(entries, 1):
            prefix = f"{number:04}-" if f"patches/{entry}" in files else ""
            names[f"patches/{entry}"] = f"patches/{topic}/{prefix}{os.path.basename(entry)}"
    text = "".join(f"{name.removeprefix('patches/')}\n" for name in names.values())
    return ({names.get(name, name): file for name, file in files.items()}
            | {"patches/series": File(text.encode())})


def needs(cover: str) -> list[str]:
    """The topics that a cover letter's `Needs:` line names."""
    return " ".join(re.findall(r"(?m)^Needs: (.*)", cover)).replace(",", " ").split()


def with_needs(stored: list[StoredTopic], names: Collection[str]) -> list[StoredTopic]:
    """Those topics and all that they need, in the series' order."""
    known = [topic.name for topic in stored]
    wanted = set(names)
    for topic in reversed(stored):
        if topic.name in wanted:
            wanted.update(needs(topic.cover))
    if unknown := sorted(wanted - set(known)):
        raise Error(f"there is no topic '{unknown[0]}'. The topics are {', '.join(known)}")
    return [topic for topic in stored if topic.name in wanted]


def needed_files(stored: list[StoredTopic]) -> set[str]:
    """The files of the base that these topics change"""
    patches = [patch for topic in stored for patch in topic.patches]
    made = {path.decode() for patch in patches for path in re.findall(
        rb"(?m)^(?:rename to |--- /dev/null\n\+\+\+ b/)(\S+)", patch.hunks)}
    return ({path for patch in patches for path in patch.edited()}
            - made.union(*(patch.new_files for patch in patches)))


def message(git: Git, commit: str) -> str:
    return git("log", "-1", "--format=%B", commit) + "\n"


def slug(text: str) -> str:
    """A patch's name, from its message"""
    return re.sub(r"[^a-z0-9]+", "-", text.splitlines()[0].removeprefix(RFC).lower()).strip("-")


def topics(git: Git, base: str, tip: str) -> list[Topic]:
    """Split commits at the empty ones that carry a cover letter."""
    if git("rev-list", "-1", base, "--not", tip) or git("rev-list", "--merges", f"{base}..{tip}"):
        raise Error("the commits must form a straight line on top of the tag 'upstream'")
    found: list[Topic] = []
    for commit in git("rev-list", "--reverse", f"{base}..{tip}").split():
        text = message(git, commit)
        subject = text.splitlines()[0]
        if subject.startswith(("fixup!", "squash!", "amend!")):
            raise Error(f"'{subject}' is not folded in yet: "
                        "run git rebase -i --autosquash upstream")
        if cover := COVER.fullmatch(text):
            if git("diff-tree", f"{commit}^", commit):
                raise Error(f"'{subject}' is a cover letter, so it must change no file")
            if any(topic.name == cover[1] for topic in found):
                raise Error(f"the topic {cover[1]} has two cover letters")
            if late := sorted(set(needs(cover[2])) - {topic.name for topic in found}):
                raise Error(f"the topic {cover[1]} needs {late[0]}, which does not come before it")
            found.append(Topic(cover[1], cover[2], []))
        elif not found:
            raise Error(f"'{subject}' is in no topic: put an empty commit "
                        "'cover: TOPIC: Title' before it")
        elif re.search(r"^---(\s|$)", text, re.MULTILINE):
            raise Error(f"'{subject}' has a '---' line, at which git am would cut its message")
        else:
            found[-1].commits.append(commit)
    if empty := [topic.name for topic in found if not topic.commits]:
        raise Error(f"the topic {empty[0]} has a cover letter but no patch")
    return found


def patch_file(text: str, added: Collection[str], hunks: bytes) -> File:
    listing = "".join(f"{NEW_FILE}{path}\n" for path in added)
    return File(f"{text}---\n{listing}\n".encode() + hunks)


def read_patch(shown: str, file: File, new_file: Callable[[str], File]) -> Patch:
    text, _, rest = file.data.partition(b"\n---\n")
    listing, start, hunks = rest.partition(b"diff --git ")
    added = re.findall(f"^{NEW_FILE}(.+)", listing.decode(), re.MULTILINE)
    return Patch(shown, text.decode() + "\n", start + hunks,
                 {path: new_file(path) for path in added})


def _as_added(path: str, file: File, later: list[Patch]) -> File:
    """A new file is stored as the series leaves it. This undoes the later patches' hunks."""
    for patch in (each for each in reversed(later) if f"+++ b/{path}\n".encode() in each.hunks):
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, path)
            copy.parent.mkdir(parents=True)
            copy.write_bytes(file.data)
            try:
                Git(Path(scratch), Path(scratch))("apply", "--reverse", "--whitespace=nowarn",
                                                  f"--include={path}", stdin=patch.hunks)
            except GitError as error:
                raise Error(f"{path} was edited beside a hunk of {patch.shown}. Undo that, and "
                            "make the change in the tree that make tree gives") from error
            file = file._replace(data=copy.read_bytes())
    return file


def _read_file(git: Git, commit: str, path: str) -> File:
    mode = git("ls-tree", commit, "--", path).split()[0]
    if mode not in ("100644", "100755"):
        raise Error(f"{path} is not a regular file, so it cannot be stored")
    return File(git.raw("cat-file", "blob", f"{commit}:{path}"), mode == "100755")


def diff(git: Git, old: str, new: str, *paths: str) -> bytes:
    """Without blob hashes, which would change with every edit of an earlier patch."""
    return re.sub(rb"(?m)^index [0-9a-f]+\.\.[0-9a-f]+.*\n", b"",
                  git.raw("diff-tree", "-p", "-M", old, new, "--", *paths))

# SPDX-License-Identifier: GPL-2.0
"""The pinned sources, each turned into a base commit in a git store in the cache."""

import hashlib
import http.client
import lzma
import os
import tarfile
import urllib.request
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..base import REPO, Error, Git, Step, cache, say, table
from . import debian

PINS = REPO / "sources.toml"


@dataclass(frozen=True)
class Source:
    name: str
    version: str
    suite: str
    file: str
    sha256: str
    fallback: str
    variable: str
    landmark: str
    keep_ignored: list[str] = field(default_factory=list)
    # A binary package that holds `file`, as NAME=VERSION, where the source package does not
    package: str = ""

    @property
    def project(self) -> str:
        """linux, for every base"""
        return self.name.partition("-")[0]

    @property
    def title(self) -> str:
        return f"{self.project} {self.version}"

    def store(self) -> Git:
        """Holds every base, series and snapshot. Never collected: trees borrow its objects."""
        def create(path: Path) -> None:
            git = Git(path)
            git("init", "--bare", "--template=")
            git("config", "gc.auto", "0")
            (path / "info").mkdir()
            (path / "info/attributes").write_text("* -text -ident -filter\n")

        return Git(cache.product(f"git-{self.project}", "store", create))

    def base(self) -> str:
        """The commit that holds the unpatched source."""
        store = self.store()
        if local := os.environ.get(self.variable):
            return self._import_local(store, Path(local).expanduser().resolve())
        ref = f"refs/bases/{self.sha256}"
        with cache.lock(f"source-{self.name}"):
            if not store.resolve(ref):
                store("update-ref", ref, self._import_tarball(store, self.download()))
        return store("rev-parse", ref)

    def download(self) -> Path:
        path = cache.directory("downloads") / self.file
        if not path.exists():
            partial = path.with_name(f"{self.file}.partial")
            partial.unlink(missing_ok=True)
            step = Step(f"Downloading {self.title}", cache.log(f"fetch-{self.name}"))
            download = debian.download_packaged if self.package else debian.download_source
            if not download(step, self.package or self.project, self.suite, self.file, partial):
                return self._download_fallback(step, partial)
            partial.rename(path)
        actual = _sha256(path)
        if actual != self.sha256:
            path.unlink()
            raise Error(f"{self.file} has SHA-256 {actual}, but sources.toml pins {self.sha256}. "
                        "The file is deleted; the next run downloads it again")
        return path

    def excerpt(self, paths: Collection[str]) -> Path:
        """A directory with only these files of the tarball: all of it takes minutes to import."""
        def unpack(to: Path) -> None:
            tarball = self.download()
            Step(f"Reading {self.title}", cache.log(f"unpack-{self.name}")).run(
                ["tar", "-xf", tarball, "--strip-components=1", "--no-same-owner", "--wildcards",
                 "--no-wildcards-match-slash", *(f"*/{path}" for path in paths)], to)

        return cache.product("excerpt", cache.digest(self.sha256, *sorted(paths)), unpack)

    def _download_fallback(self, step: Step, partial: Path) -> Path:
        say(f"Debian's {self.suite} does not offer {self.file}: trying {self.fallback}")
        try:
            with urllib.request.urlopen(self.fallback, timeout=60) as reply, \
                    partial.open("wb") as file:
                while chunk := reply.read(1 << 20):
                    file.write(chunk)
                    step.progress(f"{file.tell() >> 20} MiB")
                if reply.length:
                    raise OSError(f"the connection closed {reply.length} bytes early")
        except (OSError, http.client.HTTPException) as error:
            raise Error(f"cannot download {self.fallback}: {error}. Run the command again, or "
                        f"set {self.variable} to an unpacked {self.title}") from error
        say(f"That tarball differs from Debian's, so no pinned sum vouches for it. "
            f"Its SHA-256 is {_sha256(partial)}")
        return partial

    def _import_tarball(self, store: Git, tarball: Path) -> str:
        """No file is written: making and deleting 90,000 of them takes minutes on some disks."""
        step = Step(f"Unpacking {self.title}", cache.log(f"unpack-{self.name}"))
        try:
            with tarfile.open(tarball) as archive:
                commit = store.commit_changes("", [(f"{self.title}\n", _files(archive, step))])
        except (tarfile.TarError, EOFError, lzma.LZMAError) as error:
            raise Error(f"cannot unpack {tarball.name}: {error}") from error
        self._check_landmark(bool(store("ls-tree", commit, "--", self.landmark)), tarball.name)
        return commit

    def _import_local(self, store: Git, tree: Path) -> str:
        """Only reads `tree`. A lasting index spares later runs from hashing it again."""
        self._check_landmark((tree / self.landmark).is_file(), f"{self.variable}={tree}")
        index = cache.directory("indexes") / f"{self.name}-{cache.digest(str(tree))}"
        git = store.using(index, tree)
        with cache.lock(f"source-{self.name}") as lock:
            index.with_suffix(".lock").unlink(missing_ok=True)
            if not index.exists():
                step = Step(f"Reading {tree}", cache.log(f"unpack-{self.name}"), lock)
                step.run(["git", *_ONE_PACK, "add", "--all"], cwd=tree, env=git.env())
            git("add", "--all")
            if kept := [name for name in self.keep_ignored if (tree / name).exists()]:
                git("add", "--all", "--force", *kept)
            return git.commit_index(f"{self.title}\n")

    def _check_landmark(self, found: bool, origin: str) -> None:
        if not found:
            raise Error(f"{origin} is not a {self.project} source tree: it has no {self.landmark}")


# Stream the files into one pack; 90,000 loose objects take several times as long.
_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=1")


def _files(archive: tarfile.TarFile, step: Step) -> Iterator[bytes]:
    """As changes for fast-import, without the top directory"""
    for count, member in enumerate(archive):
        path = member.name.partition("/")[2]
        if member.issym():
            mode, data = b"120000", os.fsencode(member.linkname)
        elif file := archive.extractfile(member):
            mode, data = b"100755" if member.mode & 0o100 else b"100644", file.read()
        else:
            continue
        yield b"M %s inline %s\ndata %d\n%s\n" % (mode, os.fsencode(path), len(data), data)
        if not count % 1000:
            step.progress(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source(name: str) -> Source:
    with table(PINS) as pins:
        project, _, base = name.partition("-")
        return Source(name, **pins["source"][project] | (pins["base"][base] if base else {}))


def debs(name: str) -> Path:
    """The root under which a set of binary packages is unpacked"""
    return _packages("debs", name, debian.unpack_packages)


def system(name: str) -> Path:
    """A root file system in which they are installed"""
    return _packages("system", name, debian.bootstrap)


def _packages(kind: str, name: str, get: Callable[[Step, list[str], str, str, Path], bool]) -> Path:
    with table(PINS) as pins:
        packages, suites, arch = (pins[kind][name][key] for key in ("packages", "suites", "arch"))

    def unpack(to: Path) -> None:
        step = Step(f"Downloading {', '.join(packages)}", cache.log(f"fetch-{name}"))
        if not any(get(step, packages, suite, arch, to) for suite in suites):
            raise Error(f"{' and '.join(packages)} come from Debian's {' or '.join(suites)}, "
                        "and this host's apt knows no mirror that has it. Name one with "
                        "DEBIAN_MIRROR=URL")

    return cache.product(f"{kind}-{name}", cache.digest(*packages, *suites, arch), unpack)

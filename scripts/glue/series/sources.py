# SPDX-License-Identifier: GPL-2.0
"""The pinned sources, each turned into a base commit in a git store in the cache."""

import hashlib
import http.client
import os
import shutil
import urllib.request
from collections.abc import Callable, Collection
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
        with cache.lock(f"source-{self.name}") as lock:
            if not store.resolve(ref):
                store("update-ref", ref, self._import_tarball(store, self.download(), lock))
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

    def _import_tarball(self, store: Git, tarball: Path, lock: int) -> str:
        scratch = cache.root() / "unpack" / self.name
        cache.remove(scratch)
        tree = cache.directory("unpack", self.name, "src")
        step = Step(f"Unpacking {self.title}", cache.log(f"unpack-{self.name}"), lock)
        try:
            step.run(["tar", "-xf", tarball, "-C", tree, "--strip-components=1", "--no-same-owner"])
            self._check_landmark(tree, tarball.name)
            git = store.using(scratch / "index", tree)
            step.run(["git", *_ONE_PACK, "add", "--all", "--force"], cwd=tree, env=git.env())
            return git.commit_index(f"{self.title}\n")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _import_local(self, store: Git, tree: Path) -> str:
        """Only reads `tree`. A lasting index spares later runs from hashing it again."""
        self._check_landmark(tree, f"{self.variable}={tree}")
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

    def _check_landmark(self, tree: Path, origin: str) -> None:
        if not (tree / self.landmark).is_file():
            raise Error(f"{origin} is not a {self.project} source tree: it has no {self.landmark}")


# Stream the files into one pack; 90,000 loose objects take several times as long.
_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=1")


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

# SPDX-License-Identifier: GPL-2.0
"""Downloads from the host's Debian mirror, through a sources list of our own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from ..base import Step, StepFailed, Word, cache, clean_env, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _output(*argv: Word) -> str:
    return subprocess.run(argv, capture_output=True, text=True, env=clean_env()).stdout


def _mirror(step: Step, state: Path) -> str | None:
    """The one that the user names, or else the system's own if that is Debian's"""
    if not shutil.which("apt-get"):
        return None
    if named := os.environ.get("DEBIAN_MIRROR", "").strip():
        return f"{named.rstrip('/')}/"
    query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"]
    found = _output("apt-get", *query).split()
    if not found:
        # The system has never run apt-get update, or has deleted its lists.
        private = _private_state(state / "system")
        step.run(["apt-get", *private, "update"])
        found = _output("apt-get", *private, *query).split()
    return found[0] if found else None


def _private_state(state: Path) -> list[str]:
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    return ["-o", f"Dir::State::Lists={state}/lists", "-o", f"Dir::Cache={state}",
            "-o", "Dir::State::status=/dev/null", "-o", "Acquire::Languages=none",
            "-o", "Acquire::Retries=3", "-o", "Debug::NoLocking=true"]


def _open_suite(step: Step, state: Path, entry: str, suite: str,
                arch: str) -> tuple[str, list[str]] | None:
    """The mirror, and apt options that see only this suite. None if there is no such suite."""
    if not (mirror := _mirror(step, state)):
        return None
    options = _private_state(state) + [
        "-o", f"Dir::Etc::SourceList={state}/sources.list", "-o", "Dir::Etc::SourceParts=-",
        "-o", f"APT::Architecture={arch}", "-o", f"APT::Architectures={arch}"]
    (state / "sources.list").write_text(
        f"{entry} [arch={arch} signed-by={KEYRING}] {mirror} {suite} main\n")
    try:
        step.run(["apt-get", *options, "update", "--error-on=any"])
    except StepFailed:
        if "does not have a Release file" in step.log.read_text():
            if os.environ.get("DEBIAN_MIRROR"):
                say(f"note: DEBIAN_MIRROR={mirror} has no dists/{suite}")
            return None
        raise
    return mirror, options


def download_source(step: Step, package: str, suite: str, file: str, to: Path) -> bool:
    """Download one file of a source package. False if the suite no longer has it."""
    with tempfile.TemporaryDirectory(dir=to.parent) as state:
        if not (opened := _open_suite(step, Path(state), "deb-src", suite, "amd64")):
            return False
        mirror, options = opened
        for stanza in _output("apt-cache", *options, "showsrc", package).split("\n\n"):
            words = stanza.split()
            if file in words:
                uri = f"{mirror}{words[words.index('Directory:') + 1]}/{quote(file)}"
                step.run(["/usr/lib/apt/apt-helper", "-o", "Acquire::Retries=3",
                          "download-file", uri, to])
                return True
    return False


def download_packaged(step: Step, package: str, suite: str, file: str, to: Path) -> bool:
    """Download a file that a binary package, NAME=VERSION, has in /usr/src. False if the suite
    no longer has that version."""
    with tempfile.TemporaryDirectory(dir=to.parent) as scratch:
        try:
            if not unpack_packages(step, [package], suite, "amd64", Path(scratch)):
                return False
        except StepFailed:
            if "was not found" in step.log.read_text():
                return False
            raise
        Path(scratch, "usr/src", file).rename(to)
    return True


def unpack_packages(step: Step, packages: list[str], suite: str, arch: str, to: Path) -> bool:
    """False if the mirror has no such suite."""
    state = to / "apt"
    if not (opened := _open_suite(step, state, "deb", suite, arch)):
        return False
    step.run(["apt-get", *opened[1], "download", *packages], cwd=state)
    for deb in state.glob("*.deb"):
        step.run(["dpkg-deb", "--extract", deb, to])
    cache.remove(state)
    return True


def bootstrap(step: Step, packages: list[str], suite: str, arch: str, to: Path) -> bool:
    """Install a whole system, which needs root. False if the mirror has no such suite."""
    with tempfile.TemporaryDirectory() as state:
        if not (opened := _open_suite(step, Path(state), "deb", suite, arch)):
            return False
    as_root = ["sudo", "--non-interactive", "--preserve-env"] if os.getuid() else []
    try:
        step.run([*as_root, "/usr/sbin/debootstrap", "--variant=minbase", f"--arch={arch}",
                  f"--include={','.join(packages)}", suite, to, opened[0]])
    finally:
        step.run([*as_root, "chown", "-hRf", str(os.getuid()), to])
    return True

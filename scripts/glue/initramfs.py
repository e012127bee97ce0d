# SPDX-License-Identifier: GPL-2.0
"""The guest's file system."""

import filecmp
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import REPO, Error, build, sources
from .build import GUEST, Arch

# The guest's working directory
HOME = "root"

PERF = "usr/bin/perf"
SELFTESTS = "opt/kselftest"


def contents(arch: Arch, stock: bool) -> dict[str, Path]:
    """Guest path to host path, for all that every guest has. Builds what is missing."""
    debs = sources.debs(f"guest-{arch.name}")
    return {
        "init": GUEST / "init",
        "bin/bash": debs / "bin/bash-static",
        "bin/busybox": debs / "bin/busybox",
        "usr/bin": build.guest_programs(arch),
        f"{PERF}-stock": build.perf(arch, stock=True),
        PERF: build.perf(arch, stock),
        "opt/doc": build.manuals(arch),
        SELFTESTS: build.selftests(arch),
        "opt/tests": REPO / "rig/tests",
    }


def copies(paths: Sequence[Path]) -> dict[str, Path]:
    """Where the files of --copy land."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise Error(f"cannot copy {path}: there is no such file")
        name = f"{HOME}/{Path(os.path.abspath(path)).name}"
        if not found.setdefault(name, path).samefile(path):
            raise Error(f"cannot copy both {found[name]} and {path}: they have the same name")
    return found


def pack(files: Mapping[str, Path], scratch: Path) -> Path:
    root = scratch / "root"
    (root / HOME).mkdir(parents=True)
    for name, source in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, root / name, symlinks=True)
        elif name == PERF and filecmp.cmp(source, files[f"{PERF}-stock"], shallow=False):
            (root / name).symlink_to("perf-stock")
        else:
            shutil.copy(source, root / name)

    archive = scratch / "initramfs.cpio"
    listing = b"".join(bytes(path.relative_to(root)) + b"\0" for path in sorted(root.rglob("*")))
    subprocess.run(["cpio", "--quiet", "--null", "--create", "--format=newc", "--owner=0:0",
                    "-O", archive], input=listing, cwd=root, check=True)
    return archive

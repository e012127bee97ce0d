# SPDX-License-Identifier: GPL-2.0
"""The user's directories as ext2 disks, which the guest's init finds by their serial numbers."""

import os
import shutil
import tempfile
from pathlib import Path

from ..base import Error, Word, capture

BLOCK = 4096

# What the guest can add to a disk. The image is sparse, so only what it writes takes space.
FREE_BLOCKS = (16 << 30) // BLOCK
FREE_INODES = 100_000


def tool(*argv: Word) -> str:
    """Debian keeps /sbin out of a user's PATH."""
    status, output = capture(argv, Path.cwd(), PATH=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if status:
        raise Error(f"{argv[0]} failed: {output.strip()}")
    return output


def make(image: Path, content: Path | None = None) -> None:
    blocks, inodes = (int(tool("du", "-s", *unit, content).split()[0]) if content else 0
                      for unit in ([f"-B{BLOCK}"], ["--inodes"]))
    tool("mke2fs", "-q", "-t", "ext2", "-b", str(BLOCK), "-m", "0", "-O", "^resize_inode",
         "-E", "root_owner=0:0", "-N", str(inodes + FREE_INODES),
         *(["-d", str(content)] if content else []), image, str(blocks + inodes + FREE_BLOCKS))


def attach(name: str, image: Path, writable: bool = True) -> list[Word]:
    return ["-drive", f"if=none,id={name},format=raw,cache=unsafe,"
            f"readonly={'off' if writable else 'on'},"
            f"file.filename={str(image).replace(',', ',,')}",
            "-device", f"virtio-blk-pci,drive={name},serial={name},num-queues=1"]


def extract(image: Path, to: Path) -> None:
    """Files of the same names are replaced, and links are never followed."""
    staging = image.with_suffix(".files")
    staging.mkdir()
    tool("debugfs", "-c", "-R", f'rdump / "{staging}"', image)
    shutil.rmtree(staging / "lost+found", ignore_errors=True)

    def copy(target: Word) -> None:
        for entry in staging.iterdir():
            tool("cp", "-R", "-P", "--preserve=mode,timestamps", "--remove-destination", entry,
                 target)

    try:
        copy(to)
    except Error as error:
        copy(apart := tempfile.mkdtemp(prefix="out-", dir=to))
        raise Error(f"{error}\nAll of /out is in {apart}") from error

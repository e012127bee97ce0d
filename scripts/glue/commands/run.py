# SPDX-License-Identifier: GPL-2.0
"""rig/run."""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ..base import REPO, Error, cache, say
from ..build import FLAVORS
from ..series import LINUX, backport
from ..vm import boards, guest, initramfs
from ..vm.verdict import Status

STATUSES = """exit status:
  COMMAND's own, or
  123  the kernel or a model reported a fault, or the guest stopped early
  124  the time ran out
  125  the rig failed, or was used wrongly
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}. See rig/run --help")


def _type(what: str, parse: Callable[[str], Any],
          good: Callable[[Any], object]) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        with suppress(ValueError):
            if good(value := parse(text)):
                return value
        raise argparse.ArgumentTypeError(f"'{text}' is not {what}")

    return convert


_seconds = _type("a positive number of seconds", float, lambda value: 0 < value < math.inf)
_seed = _type("a number from 0 to 2^64 - 1", int, lambda value: 0 <= value < 2**64)
_setting = _type("KEY=VALUE", lambda text: text.split("=", 1), lambda pair: len(pair) == 2)
_directory = _type("a directory", lambda text: Path(text).resolve(), Path.is_dir)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="rig/run", usage="%(prog)s BOARD [OPTION]... [-- COMMAND...]",
                     description="Boot a board and run COMMAND in it, or else a shell.",
                     epilog=f"{STATUSES}\nboards and their settings:\n{boards.describe()}",
                     formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    parser.add_argument("board", metavar="BOARD", help=", ".join(boards.names()))
    parser.add_argument("--stock", action="store_true", help="the unpatched kernel and perf")
    parser.add_argument("--base", metavar="VERSION", help="an older kernel, such as 6.12")
    kernel = parser.add_mutually_exclusive_group()
    kernel.add_argument("--flavor", choices=FLAVORS, default="test",
                        help="the kernel's configuration: see docs/rig.md (default: test)")
    kernel.add_argument("--kernel", metavar="IMAGE", type=Path,
                        help="a kernel built elsewhere: see docs/rig.md")
    parser.add_argument("--modules", metavar="DIR", type=_directory,
                        help="the installed modules of that kernel")
    parser.add_argument("--root", metavar="DIR", type=_directory,
                        help="run in a copy of this root file system")
    parser.add_argument("--out", metavar="DIR", type=lambda text: Path(text).resolve(),
                        help="bring back what is left in /out, after a failure too")
    parser.add_argument("--gdb", action="store_true",
                        help="wait for a debugger, and print the command that attaches one")
    parser.add_argument("--with", dest="extras", choices=initramfs.EXTRAS, action="append",
                        default=[], help="have this in the guest, though COMMAND does not name it")
    parser.add_argument("--copy", metavar="FILE", type=Path, action="append", default=[],
                        help="put a file or directory into the guest's working directory")
    parser.add_argument("--append", metavar="ARGS", action="append", default=[],
                        help="add to the kernel's command line")
    parser.add_argument("--set", metavar="KEY=VALUE", type=_setting, action="append", default=[],
                        help="change a setting of the board")
    parser.add_argument("--seed", metavar="N", type=_seed, help="fix the guest's entropy and "
                        "date, so that with clock=icount a run repeats exactly")
    parser.add_argument("--timeout", metavar="S", type=_seconds, help="seconds from power-on "
                        f"(default: {guest.DEFAULT_TIMEOUT}, and none for a shell or --gdb)")
    args = parser.parse_args(argv)
    if args.modules and not args.kernel:
        parser.error("--modules needs the --kernel that they belong to")
    if args.out and args.out.exists() and not args.out.is_dir():
        parser.error(f"--out: {args.out} is not a directory")
    if args.root and args.out and args.out.is_relative_to(args.root):
        parser.error("--out is inside --root, which is never written to")
    return args


def _invite_debugger(machine: guest.Guest, socket: Path) -> None:
    """Once QEMU listens"""
    while not socket.exists():
        time.sleep(0.1)
    # The rig keeps vmlinux beside the image, and kbuild three directories above it.
    homes = [machine.kernel.parent, *machine.kernel.resolve().parents[3:4]]
    symbols = [str(home / "vmlinux") for home in homes if (home / "vmlinux").exists()][:1]
    gdb = "gdb" if machine.board.arch.qemu == os.uname().machine else "gdb-multiarch"
    say("rig: waiting for a debugger. Set breakpoints with hbreak.\n"
        + "rig: for symbols, add this kernel's vmlinux to the command.\n" * (not symbols)
        + "  " + shlex.join([gdb, *symbols, "-ex", f"target remote {socket}"]))


def launch(machine: guest.Guest, command: list[str], timeout: float | None) -> int:
    """Run on this process's own streams. The logs are kept if something went wrong."""
    logs = Path(tempfile.mkdtemp(prefix="run-", dir=cache.clone_directory()))
    verdict = None
    try:
        verdict = machine.run(command, logs, timeout)
    finally:
        if verdict and verdict.problem:
            say(f"rig: {verdict.problem}\nrig: console.log and qemu.log are in {logs}")
        else:
            cache.remove(logs)
    return verdict.status


def main() -> int:
    argv = sys.argv[2:]
    split = argv.index("--") if "--" in argv else len(argv)
    args, command = _parse(argv[:split]), argv[split + 1:]
    if args.base and backport.for_base(args.base) != LINUX:
        os.execve(sys.executable, sys.orig_argv, os.environ | {"BASE": args.base})
    board = boards.load(args.board, dict(args.set))
    if subprocess.run([REPO / "scripts/setup", "rig"]).returncode:
        return Status.RIG
    if not command and not sys.stdin.isatty():
        # As any shell does, take the commands from standard input.
        command = ["bash", "-c", sys.stdin.read()]
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)

    extras = [initramfs.EXTRAS[name] for name in args.extras]
    extras += initramfs.mentioned(command, args.copy)
    machine = guest.prepare(board, args.stock, args.kernel, args.copy,
                            " ".join(["nokaslr"] * args.gdb + args.append), args.flavor, extras,
                            seed=args.seed, modules=args.modules)
    machine = machine._replace(root=args.root, out=args.out)
    with tempfile.TemporaryDirectory(prefix="rig-") as private:
        if args.gdb:
            machine = machine._replace(gdb=(socket := Path(private, "gdb")))
            threading.Thread(target=_invite_debugger, args=(machine, socket), daemon=True).start()
        limit = guest.DEFAULT_TIMEOUT if command and not args.gdb else None
        return launch(machine, command, args.timeout or limit)

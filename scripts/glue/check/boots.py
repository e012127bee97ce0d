# SPDX-License-Identifier: GPL-2.0
"""A patch builds, and its kernel boots."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import Error, boards, build, cache, guest, initramfs
from ..build import Arch
from ..guest_test import QUICK_BOOT
from .common import Check, changed, content, key

# For each topic's code, a board that runs it and a file that shows that it did
Target = tuple[str, str]
TAD: Target = "cn10k", "/sys/devices/tad/type"
X86: dict[str, Target] = {
    "arch/x86/events/amd/": ("epyc", "/sys/devices/amd_l3/type"),
    "arch/x86/events/intel/": ("icelake", "/sys/devices/uncore_iio_0/die0"),
    "": ("goldmont", "/sys/fs/resctrl")}


def _boot(machine: guest.Guest, proof: str, logs: Path) -> None:
    logs.mkdir(parents=True, exist_ok=True)
    verdict = machine.run(["test", "-e", proof], logs, guest.DEFAULT_TIMEOUT)
    if verdict.status:
        raise Error(f"{verdict.problem or f'the guest has no {proof}'}\nLogs: {logs}")
    cache.remove(logs)


def boot(arch: Arch, commit: str, image: Path) -> Check:
    paths = changed(f"{commit}^", commit)
    name, proof = TAD if arch.name == "arm64" else next(
        target for top, target in X86.items() if any(path.startswith(top) for path in paths))
    board = boards.load_for_test(name, {"clock": "host"})
    machine = guest.Guest(board, build.qemu(arch), image, initramfs.shell(arch), QUICK_BOOT)
    logs = cache.clone_directory() / "check-series" / f"{commit[:12]}-{name}"
    return Check(f"boots on {name}", partial(_boot, machine, proof, logs),
                 key(boot, image, str(machine.qemu), *board.qemu))


def tools(arch: Arch, commit: str) -> Iterator[Check]:
    """perf and the selftests"""
    paths = changed(f"{commit}^", commit)
    if any(path.startswith("tools/perf/") and "/Documentation/" not in path for path in paths):
        yield Check(f"perf builds for {arch.name}", partial(build.perf, arch, False, commit),
                    key(tools, "perf", arch.name, Path(build.__file__), content(commit, "tools")))
    if any(path.startswith("tools/testing/") for path in paths):
        yield Check(f"selftests build for {arch.name}", partial(build.selftests, arch, commit),
                    key(tools, "tests", arch.name, Path(build.__file__), content(commit, "tools")))

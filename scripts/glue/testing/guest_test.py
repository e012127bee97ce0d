# SPDX-License-Identifier: GPL-2.0
"""A test that boots a guest: the settings of its boot, and a command that prints TAP."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..base import cache
from ..build import perf, perf_bpf
from ..series import sources
from ..vm import boards, guest, initramfs
from ..vm.verdict import KERNEL_REPORT, Verdict
from . import tap
from .tap import Case

Job = Callable[[], list[Case]]

# The case that stands for whatever went wrong outside the TAP report
RUN = "run"

# A quarter of a boot would go into sysfs files for built-in modules and for slabs.
QUICK_BOOT = "initcall_blacklist=param_sysfs_builtin_init,slab_late_init"

# Under icount QEMU leaves its translated code for each byte of a REP STOSB or MOVSB. With
# these features cleared an x86 kernel uses plain loops. 395 is FSRS, which has no name.
PLAIN_LOOPS = "clearcpuid=erms,fsrm,395,rep_good"

# Under icount, a CPU that first comes online after the boot can spin for minutes to calibrate
# its delay loop, which is reported as a hung task. This is the boot CPU's value.
LATE_CPUS = "lpj=10000000"


@dataclass(frozen=True)
class GuestTest:
    board: str
    command: str
    stock: bool = False
    # On the stock kernel, perf is still the series'.
    patched_perf: bool = False
    flavor: str = "test"
    # The command runs perf-stock, or a selftest that it does not name by its path.
    stock_perf: bool = False
    selftests: bool = False
    append: str = ""
    settings: dict[str, str | int] = field(default_factory=dict)
    # Run in Debian's root file system.
    debian: bool = False
    # The command runs /opt/perf-bpf/perf there.
    bpf_perf: bool = False
    # Cases that need what this kernel lacks. They count neither way.
    without: Sequence[str] = ()
    # A pattern for what a model must report of the command
    misuse: str = ""
    timeout: float = 2 * guest.DEFAULT_TIMEOUT
    # Stop the guest at the first failed case or kernel report.
    impatient: bool = False
    kernel: Path | None = None
    modules: Path | None = None
    # Commits to build in place of the series' tips
    linux_at: str = ""
    qemu_at: str = ""
    seed: int | None = None
    groups: Sequence[str] = field(default=(), repr=False)

    @property
    def guests(self) -> list["GuestTest"]:
        return [self]

    def arch(self) -> str:
        return boards.load(self.board, {}).arch.name

    def quickened(self) -> "GuestTest":
        """For long runs. It taints the kernel, and a test's own clearcpuid takes its place."""
        x86 = self.arch() == "x86_64"
        return replace(self, append=f"{PLAIN_LOOPS} {self.append}") if x86 else self

    def machine(self) -> guest.Guest:
        """Builds what the test needs."""
        selftests = self.selftests or initramfs.SELFTESTS in self.command
        extras = [initramfs.SELFTESTS] if selftests else []
        extras += [initramfs.STOCK_PERF] if self.stock_perf else []
        boot = f"{QUICK_BOOT} {LATE_CPUS}" if "maxcpus=" in self.append else QUICK_BOOT
        machine = guest.prepare(boards.load(self.board, self.settings, for_test=True), self.stock,
                                self.kernel, append=f"{boot} {self.append}",
                                flavor=self.flavor, extras=extras,
                                linux_at="" if self.stock else self.linux_at,
                                qemu_at=self.qemu_at, seed=self.seed, modules=self.modules)
        arch = machine.board.arch
        if self.patched_perf:
            machine.files["usr"] = perf(arch, boards.perf_events(arch), False, self.linux_at)
        if self.bpf_perf:
            machine.files["opt/perf-bpf"] = perf_bpf(arch, self.linux_at)
        return machine._replace(root=sources.system("debian") if self.debian else None)

    def key(self, machine: guest.Guest) -> str:
        """Stands for all that a run depends on. What was built has its inputs in its path."""
        inputs: list[str | Path] = [repr(self), repr(machine.board), str(machine.qemu),
                                    str(machine.kernel),
                                    *sorted(Path(guest.__file__).parent.glob("*.py"))]
        for path in machine.files.values():
            if path.is_relative_to(cache.root()):
                inputs.append(str(path))
            else:
                inputs += sorted(path.rglob("*.sh")) if path.is_dir() else [path]
        return cache.digest(*inputs)

    def prepare(self, logs: Path) -> Job:
        """The job that this returns builds nothing."""
        logs.mkdir(parents=True, exist_ok=True)
        return partial(self.run, self.machine(), logs)

    def run(self, machine: guest.Guest, logs: Path) -> list[Case]:
        with (logs / "output.tap").open("w") as out, (logs / "stderr.log").open("w") as err:
            verdict = machine.run(["bash", "-c", self.command], logs, self.timeout,
                                  out.fileno(), err.fileno(),
                                  lambda: self.impatient and _has_failed(logs))
        if self.misuse:
            reported = re.search(self.misuse, verdict.problem or "")
            return [Case("the model reports it", None if reported else verdict.problem or "no")]
        return [case for case in read_cases(logs, verdict) if case.name not in self.without]


def _has_failed(logs: Path) -> bool:
    return bool(re.search(r"(?m)^ *not ok .*\n", (logs / "output.tap").read_text(errors="replace"))
                or KERNEL_REPORT.search((logs / "console.log").read_text(errors="replace")))


def read_cases(logs: Path, verdict: Verdict) -> list[Case]:
    cases = tap.parse((logs / "output.tap").read_text(errors="replace"))
    if verdict.problem:
        cases.append(Case(RUN, verdict.problem))
    elif verdict.status and not any(case.failure for case in cases):
        cases.append(Case(RUN, f"exit status {verdict.status}"))
    return cases

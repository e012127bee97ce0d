# SPDX-License-Identifier: GPL-2.0
"""A test that boots a guest: the settings of its boot, and a command that prints TAP."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import boards, guest, initramfs, tap
from .tap import Case

Job = Callable[[], list[Case]]

# The case that stands for whatever went wrong outside the TAP report
RUN = "run"

# A quarter of a boot would go into sysfs files for built-in modules and for slabs.
QUICK_BOOT = "initcall_blacklist=param_sysfs_builtin_init,slab_late_init"


@dataclass(frozen=True)
class GuestTest:
    board: str
    command: str
    stock: bool = False
    flavor: str = "test"
    # The command runs perf-stock, or a selftest that it does not name by its path.
    stock_perf: bool = False
    selftests: bool = False
    append: str = ""
    settings: dict[str, str | int] = field(default_factory=dict)
    timeout: float = 2 * guest.DEFAULT_TIMEOUT
    kernel: Path | None = None

    def machine(self) -> guest.Guest:
        """Builds what the test needs."""
        selftests = self.selftests or initramfs.SELFTESTS in self.command
        extras = [initramfs.SELFTESTS] if selftests else []
        extras += [initramfs.STOCK_PERF] if self.stock_perf else []
        return guest.prepare(boards.load_for_test(self.board, self.settings), self.stock,
                             self.kernel, append=f"{QUICK_BOOT} {self.append}",
                             flavor=self.flavor, extras=extras)

    def prepare(self, logs: Path) -> Job:
        """The job that this returns builds nothing."""
        logs.mkdir(parents=True, exist_ok=True)
        return partial(self._run, self.machine(), logs)

    def _run(self, machine: guest.Guest, logs: Path) -> list[Case]:
        with (logs / "output.tap").open("w") as out, (logs / "stderr.log").open("w") as err:
            verdict = machine.run(["bash", "-c", self.command], logs, self.timeout,
                                  out.fileno(), err.fileno())
        return read_cases(logs, verdict)


def read_cases(logs: Path, verdict: guest.Verdict) -> list[Case]:
    cases = tap.parse((logs / "output.tap").read_text(errors="replace"))
    if verdict.problem:
        cases.append(Case(RUN, verdict.problem))
    elif verdict.status and not any(case.failure for case in cases):
        cases.append(Case(RUN, f"exit status {verdict.status}"))
    return cases

# SPDX-License-Identifier: GPL-2.0
"""A perf with BPF skeletons, which Debian's lacks. It needs the libraries of a Debian root."""

from pathlib import Path

from ..base import REPO
from ..series import LINUX, snapshot
from .arches import Arch, wrapped
from .checkout import Checkout, built, linux_files
from .perf import PERF_FILES, make_perf

WITH = ("LIBBPF", "LIBELF", "LIBZSTD", "ZLIB")


def perf_bpf(arch: Arch, at: str = "") -> Path:
    def recipe(work: Checkout, out: Path) -> None:
        work.run([REPO / "scripts/setup", "bpf"])
        make_perf(work, arch, *(f"NO_{feature}=" for feature in WITH), "WERROR=0", "NO_JEVENTS=1",
                  "NO_LIBDW=1", "BUILD_BPF_SKEL=1", "CLANG=clang-19", work.obj / "perf")
        work.run(["install", "-s", "perf", out])

    commit = at or snapshot(LINUX)[1]
    return built(LINUX.source, commit, "perf-bpf", "perf with BPF", recipe, arch.gcc,
                 [wrapped("quick-cc", arch.gcc), linux_files(commit, PERF_FILES)])

# SPDX-License-Identifier: GPL-2.0
"""The guest's perf."""

import shutil
from pathlib import Path

from ..base import Word, jobs
from ..series import LINUX, snapshot
from .arches import Arch, wrapped
from .checkout import Checkout, built, linux_files

# The guest's perf is static, and these would each need a cross-built library.
PERF_WITHOUT = ("BABELTRACE2", "CAPSTONE", "DEMANGLE", "JVMTI", "LIBBPF", "LIBELF", "LIBLLVM",
                "LIBNUMA", "LIBPFM4", "LIBPYTHON", "LIBTRACEEVENT", "LIBZSTD", "LZMA", "RUST",
                "SDT", "SHELLCHECK", "SLANG", "ZLIB")

# What a build of perf reads
PERF_FILES = "Makefile|scripts/|include/uapi/|tools/(?!testing/)|arch/[^/]+/(?:tools|include)/"


def make_perf(work: Checkout, arch: Arch, *arguments: Word) -> None:
    # libperf is compiled against its installed headers, and only afterwards installs new ones.
    if (installed := work.obj / "libperf/include").exists():
        shutil.copytree(work.src / "tools/lib/perf/include", installed, dirs_exist_ok=True)
    work.run(["make", "-C", work.src / "tools/perf", "-f", "Makefile.perf", f"-j{jobs()}",
              f"O={work.obj}", *arch.make_variables(wrapped("quick-cc", arch.gcc)),
              # Even without libpython it wants a python3-config, which the host may lack.
              "PYTHON_CONFIG=true", *(f"NO_{feature}=1" for feature in PERF_WITHOUT), *arguments])


def perf(arch: Arch, events: list[str], stock: bool, at: str = "") -> Path:
    """A tree to install as /usr: perf, stock's iostat script, and some tests.
    It gets those directories of the JSON events."""
    # Whatever the target, JEVENTS_MODEL alone would have every Intel CPU's metrics generated.
    intels = [f"pmu-events/arch/x86/{name}" for name in events
              if arch.name == "x86_64" and "amdzen" not in name]

    def recipe(work: Checkout, out: Path) -> None:
        make_perf(work, arch, "LDFLAGS=-static", "prefix=/usr", "WERROR=0",
                  f"JEVENTS_MODEL={','.join(events)}", f"INTELS={' '.join(intels)}",
                  work.obj / "perf")
        work.run(["install", "-D", "-s", f"--strip-program={arch.cross}strip", "perf",
                  out / "bin/perf"])
        scripts = out / "libexec/perf-core"
        for script in work.src.glob("tools/perf/perf-iostat.sh"):
            work.run(["install", "-D", script, scripts / script.stem])
        tests = work.src / "tools/perf/tests"
        for pattern in ("shell/iostat*.sh", "shell/stat*.sh", "shell/lib/stat_*.sh"):
            for test in tests.glob(pattern):
                work.run(["install", "-D", test, scripts / "tests" / test.relative_to(tests)])
        work.keep_notes(out)

    commit = at or snapshot(LINUX)[0 if stock else 1]
    inputs = [wrapped("quick-cc", arch.gcc), linux_files(commit, PERF_FILES), *events]
    return built(LINUX.source, commit, f"perf-{arch.name}", f"perf for {arch.name}", recipe,
                 arch.gcc, inputs)

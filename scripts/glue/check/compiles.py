# SPDX-License-Identifier: GPL-2.0
"""The directories that a topic touches compile without a new warning, in many configurations."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import Error, build, cache, workshop
from ..build import ARCHES, Arch
from ..series import LINUX, Topic
from .common import Check, changed, content, expect_none_new, is_kernel_code, key, warnings


@dataclass(frozen=True)
class Variant:
    name: str
    arch: Arch
    flavor: str = "test"
    make: tuple[str, ...] = ()
    # Options to turn on, or with a minus off. Each must end up so.
    options: tuple[str, ...] = ()
    sparse: bool = False


ARM64, X86 = ARCHES["arm64"], ARCHES["x86_64"]
EVERY_PATCH = [Variant(f"{arch.name}{suffix}", arch, flavor, sparse=True)
               for flavor, suffix in (("test", ""), ("modules", "-modules"))
               for arch in (ARM64, X86)]
EVERY_TIP = [
    *(Variant(f"{arch.name}-clang", arch, make=("CC=ccache clang-19",), options=("CC_IS_CLANG",))
      for arch in (ARM64, X86)),
    Variant("i386", X86, make=("ARCH=i386",), options=("X86_32", "X86_CPU_RESCTRL")),
    Variant("arm", ARM64, make=("ARCH=arm", "CROSS_COMPILE=arm-linux-gnueabi-",
                                "CC=ccache arm-linux-gnueabi-gcc"),
            options=("MMU", "ARM", "COMPILE_TEST", "PERF_EVENTS")),
    # x86 cannot do without perf, nor arm64 without SMP.
    Variant("arm64-no-perf", ARM64, options=("-PERF_EVENTS", "ARM64_MPAM")),
    Variant("x86_64-no-tracepoints", X86, "bench", options=("-FTRACE", "-TRACEPOINTS")),
    Variant("x86_64-no-smp", X86, options=("-SMP", "X86_CPU_RESCTRL"))]


def _directories(topic: Topic) -> list[str]:
    """kbuild builds in each what the configuration has, and a tests/ along with its parent."""
    paths = changed(f"{topic.commits[0]}^", topic.commits[-1])
    return sorted({f"{os.path.dirname(path).removesuffix('/tests')}/" for path in paths
                   if path.endswith(".c") and is_kernel_code(path)})


def _configure(shop: workshop.Workshop, variant: Variant) -> None:
    wanted = [f"CONFIG_{name.lstrip('-')}={'n' if name.startswith('-') else 'y'}\n"
              for name in variant.options]
    fragments = [path.read_text() for path in build.fragments(variant.arch, variant.flavor)]
    # The poller has no user on 32-bit arm, but its tests select it.
    (shop.obj / "wanted").write_text("".join([
        (shop.src / "kernel/configs/tiny.config").read_text(), *fragments,
        "CONFIG_PERF_POLL_KUNIT_TEST=y\n", *wanted]))
    build.kbuild(shop, variant.arch, *variant.make, "KCONFIG_ALLCONFIG=wanted", "allnoconfig")
    config = (shop.obj / ".config").read_text()
    for name in variant.options:
        if (f"\nCONFIG_{name.lstrip('-')}=y\n" in config) == name.startswith("-"):
            raise Error(f"{name} did not reach {shop.obj}/.config")


def _log(variant: Variant, commit: str, directories: list[str], since: str | None) -> str:
    """What the compilers say of all that has changed since a commit, or else of everything."""
    checker = ["C=1", f"CHECK={build.sparse()}"] if variant.sparse else []
    with workshop.enter(LINUX.source, commit, f"check-{variant.name}",
                        f"Compiling {commit[:12]} for {variant.name}") as shop:
        _configure(shop, variant)
        for path in changed(since, commit) if since else ():
            (shop.src / path).touch()
        for directory in () if since else directories:
            for stale in (shop.obj / directory).rglob("*.o"):
                stale.unlink()
        build.kbuild(shop, variant.arch, *variant.make, "W=1", "prepare")
        start = shop.step.log.stat().st_size
        build.kbuild(shop, variant.arch, *variant.make, "W=1", "-Otarget", *checker, *directories)
        log = shop.relative(shop.step.log.read_bytes()[start:].decode(errors="replace"))
    # kbuild skips a sparse that it finds too old, and succeeds.
    for name in re.findall(r"(?m)^  CC +(?:\[M\] +)?(\S+)\.o$", log) if checker else ():
        if name.startswith(tuple(directories)) and f"CHECK   {name}.c" not in log:
            raise Error(f"sparse did not run on {name}.c")
    return log


def _inputs(variant: Variant, commit: str, directories: list[str]) -> list[str | Path]:
    return [repr(variant), *directories, *build.fragments(variant.arch, variant.flavor),
            *(line for line in content(commit).splitlines()
              if not line.endswith(("\tDocumentation", "\tMAINTAINERS", "\ttools")))]


def _compile(variant: Variant, base: str, old: str, new: str, directories: list[str]) -> None:
    log = _log(variant, new, directories, old)
    if not warnings(log):
        return

    def stock(out: Path) -> None:
        (out / "log").write_text(_log(variant, base, directories, None))

    before = cache.product(f"warnings-{variant.name}",
                           key(_log, *_inputs(variant, base, directories)), stock)
    expect_none_new(log, (before / "log").read_text())


def compiles(variant: Variant, base: str, topic: Topic, old: str, new: str) -> Check | None:
    """Of what changes from `old` to `new`. None if that is nothing that the variant compiles."""
    other = "arch/x86/" if variant.arch is ARM64 else "arch/arm64/"
    directories = [name for name in _directories(topic) if not name.startswith(other)]
    if not directories or not any(is_kernel_code(path) and not path.startswith(other)
                                  for path in changed(old, new)):
        return None
    return Check(f"W=1{' and sparse' if variant.sparse else ''} for {variant.name}",
                 partial(_compile, variant, base, old, new, directories),
                 key(compiles, *changed(old, new), *_inputs(variant, new, directories)))

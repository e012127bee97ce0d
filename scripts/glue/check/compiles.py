# SPDX-License-Identifier: GPL-2.0
"""The directories that a topic touches compile without a new warning, in many configurations."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import Error, build, cache, workshop
from ..build import ARCHES, Arch
from ..series import LINUX, Topic
from ..steps import StepFailed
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
    config = build.write_config(shop, variant.arch, "".join([
        *(path.read_text() for path in build.fragments(variant.arch, variant.flavor)),
        # The poller has no user on 32-bit arm, but its tests select it.
        "CONFIG_PERF_POLL_KUNIT_TEST=y\n",
        *(f"CONFIG_{name.lstrip('-')}={'n' if name.startswith('-') else 'y'}\n"
          for name in variant.options)]), variant.make)
    for name in variant.options:
        if (f"\nCONFIG_{name.lstrip('-')}=y\n" in config) == name.startswith("-"):
            raise StepFailed(f"{name} did not reach {shop.obj}/.config")


@dataclass(frozen=True)
class Compilation:
    variant: Variant
    commit: str
    directories: tuple[str, ...]
    # Only what is made from these files, if there are any
    paths: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return key(Compilation, repr(self.variant), *self.directories, *self.paths,
                   *build.fragments(self.variant.arch, self.variant.flavor),
                   *(line for line in content(self.commit).splitlines()
                     if not line.endswith(("\tDocumentation", "\tMAINTAINERS", "\ttools"))))

    def log(self) -> str:
        """What the compilers say"""
        return (cache.product(f"warnings-{self.variant.name}", self.key, self._run)
                / "log").read_text()

    def _forget_objects(self, shop: workshop.Workshop) -> None:
        """An earlier run may have made them, and taken their warnings with it."""
        for directory in self.directories:
            for command in (shop.obj / directory).rglob(".*.o.cmd"):
                sources = command.read_text()
                if not self.paths or any(path in sources for path in self.paths):
                    command.unlink()

    def _run(self, out: Path) -> None:
        variant = self.variant
        checker = ["C=1", f"CHECK={build.sparse()}"] if variant.sparse else []
        with workshop.enter(LINUX.source, self.commit, f"check-{variant.name}",
                            f"Compiling {self.commit[:12]} for {variant.name}") as shop:
            _configure(shop, variant)
            self._forget_objects(shop)
            build.kbuild(shop, variant.arch, *variant.make, "W=1", "prepare")
            start = shop.step.log.stat().st_size
            build.kbuild(shop, variant.arch, *variant.make, "W=1", "-Otarget", *checker,
                         *self.directories)
            log = shop.relative(shop.step.log.read_bytes()[start:].decode(errors="replace"))
        # kbuild skips a sparse that it finds too old, and succeeds.
        for name in re.findall(r"(?m)^  CC +(?:\[M\] +)?(\S+)\.o$", log) if checker else ():
            if name.startswith(self.directories) and f"CHECK   {name}.c" not in log:
                raise Error(f"sparse did not run on {name}.c")
        (out / "log").write_text(log)

    def compiles(self) -> Check:
        return Check(f"compiles for {self.variant.name}", self.log, f"{self.key}-compiles")

    def no_new_warning(self, base: str) -> Check:
        """This may move the checkout to stock, after which much must be rebuilt."""
        def run() -> None:
            log = self.log()
            if warnings(log):
                expect_none_new(log, Compilation(self.variant, base, self.directories).log())

        return Check(f"W=1{' and sparse' if self.variant.sparse else ''} for {self.variant.name}",
                     run, self.key)


def compilations(variants: list[Variant], topic: Topic, old: str,
                 new: str) -> Iterator[Compilation]:
    """Of what changes from `old` to `new`, for each variant that compiles any of it"""
    for variant in variants:
        foreign = re.compile(variant.arch.foreign).match
        directories = tuple(name for name in _directories(topic) if not foreign(name))
        paths = tuple(path for path in changed(old, new)
                      if is_kernel_code(path) and not foreign(path))
        if directories and paths:
            yield Compilation(variant, new, directories, paths)

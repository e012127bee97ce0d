# SPDX-License-Identifier: GPL-2.0
"""A module for each thing that is built, with a function that returns it from the cache."""

from .arches import ARCHES, FLAVORS, Arch
from .kernel import kernel
from .manuals import manuals
from .perf import perf
from .perf_bpf import perf_bpf
from .programs import GUEST, programs
from .qemu import qemu
from .selftests import selftests
from .sparse import sparse

__all__ = ["ARCHES", "FLAVORS", "GUEST", "Arch", "kernel", "manuals", "perf", "perf_bpf",
           "programs", "qemu", "selftests", "sparse"]

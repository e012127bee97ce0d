# SPDX-License-Identifier: GPL-2.0
"""The tests.toml in each directory of rig/tests. docs/contributing.md has their keys."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import REPO, table

TESTS = REPO / "rig/tests"
KEYS = {"title", "order", "arch", "selftests", "demo", "test", "compare", "unreproduced", "stress",
        "mutant", "bench"}

T = TypeVar("T")


def topics(arch: str = "") -> dict[str, dict[str, Any]]:
    """By directory. With `arch`, only those that are built for it."""
    found = {}
    for path in sorted(TESTS.glob("*/tests.toml")):
        with table(path) as entries:
            for key in entries.keys() - KEYS:
                raise TypeError(f"unknown key '{key}'")
            if not arch or entries.get("arch", arch) == arch:
                found[path.parent.name] = entries
    return dict(sorted(found.items(), key=lambda topic: topic[1].get("order", math.inf)))


def section(key: str, make: Callable[..., T], prefix: str = "",
            adapt: Callable[[str, dict[str, Any]], dict[str, Any] | None] = lambda _, entry: entry
            ) -> dict[str, T]:
    """make(**entry) for each [KEY.NAME] that `adapt` keeps, by the prefix and the name"""
    found = {}
    for topic in topics():
        with table(TESTS / topic / "tests.toml") as entries:
            for name, entry in entries.get(key, {}).items():
                if (name := prefix.format(topic=topic) + name) in found:
                    raise TypeError(f"another topic has {name} too")
                if (entry := adapt(name, entry)) is not None:
                    found[name] = make(**entry)
    return found

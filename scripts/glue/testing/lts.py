# SPDX-License-Identifier: GPL-2.0
"""The tests of a base that lacks some of the series. rig/tests/lts.toml has the exceptions."""

from fnmatch import fnmatch
from functools import cache as once
from typing import Any

from ..base import manifest, table
from ..series import Series, backport

RULES = manifest.TESTS / "lts.toml"

Entry = dict[str, Any]


@once
def lacks(series: Series) -> set[str]:
    """The names of the patches that are left out"""
    reasons = series.left_out() if isinstance(series, backport.Backport) else {}
    return {name for names in reasons.values() for name in names}


@once
def rules(series: Series) -> tuple[list[str], dict[str, Entry]]:
    """Patterns for the scenarios that it runs, and what it changes in a test"""
    assert isinstance(series, backport.Backport)
    with table(RULES) as found:
        changes = found["every"]
        for name, own in found.get(series.base, {}).items():
            every = changes.get(name, {})
            changes[name] = every | own | {"without": every.get("without", [])
                                           + own.get("without", [])}
        return found["scenarios"], changes


def adapt(series: Series, name: str, entry: Entry) -> Entry | None:
    """An entry of a tests.toml as this series runs it, or None if it does not"""
    if not lacks(series):
        return entry
    scenarios, changes = rules(series)
    entry = entry | changes.get(name, {})
    if not entry.pop("run", True):
        return None
    entry["command"] = f"export LTS=1; {entry['command']}"
    if "row" not in entry:
        return entry if any(fnmatch(name, pattern) for pattern in scenarios) else None

    # A comparison names its cases to its command, so those that cannot pass need not run.
    without, stock = entry.pop("without", ()), entry.pop("stock_gives", {})
    rows = [row | stock.get(row["case"], {}) for row in entry["row"]
            if row["patch"] not in lacks(series) and row["case"] not in without]
    controls = [case for case in entry.get("controls", ()) if case not in without]
    rows += [{"case": case} | stock[case] for case in controls if case in stock]
    controls = [case for case in controls if case not in stock]
    return entry | {"row": rows, "controls": controls} if rows else None

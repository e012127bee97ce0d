# SPDX-License-Identifier: GPL-2.0
"""The board files in rig/boards, and their settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..base import REPO, Error, table
from ..build import ARCHES, Arch

BOARDS = REPO / "rig/boards"


class Board(NamedTuple):
    name: str
    arch: Arch
    qemu: list[str]
    append: str
    # In MiB, if the board has that setting
    memory: int | None


def names() -> list[str]:
    return sorted(path.stem for path in BOARDS.glob("*.toml"))


@contextmanager
def _read(name: str) -> Iterator[dict[str, Any]]:
    if name not in names():
        raise Error(f"there is no board '{name}'. The boards are {', '.join(names())}")
    with table(BOARDS / f"{name}.toml") as board:
        if "like" in board:
            with _read(board["like"]) as parent:
                board = _merge(parent, board)
        yield board


def _merge(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return old | {key: _merge(old[key], value) if isinstance(value, dict) and key in old else value
                  for key, value in new.items()}


def _allowed(setting: dict[str, Any]) -> str:
    if "choices" in setting:
        return " or ".join(setting["choices"])
    return "{} to {}".format(*setting["range"])


def _parse(key: str, setting: dict[str, Any], text: str) -> int | str:
    if text in setting.get("choices", ()):
        return text
    if "range" in setting:
        with suppress(ValueError):
            number = int(text, 16 if text.lower().startswith("0x") else 10)
            if setting["range"][0] <= number <= setting["range"][1]:
                return number
    raise Error(f"{key} must be {_allowed(setting)}, not '{text}'")


def load(name: str, overrides: Mapping[str, str | int], for_test: bool = False) -> Board:
    """A test starts from the board's `tests` settings, not from a user's defaults."""
    with _read(name) as board:
        settings = board["settings"]
        given = (board.get("tests", {}) if for_test else {}) | dict(overrides)
        for key in given.keys() - settings.keys():
            raise Error(f"{name} has no setting '{key}'. Its settings are {', '.join(settings)}")
        values = {key: _parse(key, setting, str(given.get(key, setting["default"])))
                  for key, setting in settings.items()}
        qemu = board["qemu"] + [word for key, setting in settings.items()
                                for word in setting.get("qemu", {}).get(values[key], [])]
        if memory := int(values["memory"]) if "memory" in values else None:
            values |= {f"memory/{nodes}": memory // nodes for nodes in (2, 4)}
        return Board(name, ARCHES[board["arch"]],
                     [word.format(board=name, **values) for word in qemu], board["append"], memory)


def perf_events(arch: Arch) -> list[str]:
    """Those of all its boards, so that they share one perf"""
    found: set[str] = set()
    for name in names():
        with _read(name) as board:
            found.update(board["perf_events"] if board["arch"] == arch.name else ())
    return sorted(found)


def describe() -> str:
    lines = []
    for name in names():
        with _read(name) as board:
            lines.append(f"{name}: {board['description']}")
            lines += [f"  {key + '=' + str(setting['default']):20} {setting['help']} "
                      f"({_allowed(setting)})" for key, setting in board["settings"].items()]
    return "\n".join(lines)

# SPDX-License-Identifier: GPL-2.0
"""The board files in rig/boards, and their settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import REPO, Error, table
from .build import ARCHES, Arch

BOARDS = REPO / "rig/boards"


@dataclass(frozen=True)
class Board:
    name: str
    arch: Arch
    qemu: list[str]
    append: str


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
        try:
            number = int(text, 16 if text.lower().startswith("0x") else 10)
            if setting["range"][0] <= number <= setting["range"][1]:
                return number
        except ValueError:
            pass
    raise Error(f"{key} must be {_allowed(setting)}, not '{text}'")


def load(name: str, overrides: Mapping[str, str]) -> Board:
    with _read(name) as board:
        return _configure(name, board, overrides)


def _configure(name: str, board: dict[str, Any], overrides: Mapping[str, str]) -> Board:
    settings = board["settings"]
    for key in overrides.keys() - settings.keys():
        raise Error(f"{name} has no setting '{key}'. Its settings are {', '.join(settings)}")
    values = {key: _parse(key, setting, overrides.get(key, str(setting["default"])))
              for key, setting in settings.items()}

    qemu = list(board["qemu"])
    for key, setting in settings.items():
        qemu += setting.get("qemu", {}).get(values[key], [])
    return Board(name, ARCHES[board["arch"]],
                 [word.format(board=name, **values) for word in qemu], board["append"])


def load_for_test(name: str, overrides: Mapping[str, str | int]) -> Board:
    """Start from the board's `tests` settings, not from a user's defaults."""
    with _read(name) as board:
        settings = board.get("tests", {}) | dict(overrides)
        return _configure(name, board, {key: str(value) for key, value in settings.items()})


def describe() -> str:
    lines = []
    for name in names():
        with _read(name) as board:
            lines.append(f"{name}: {board['description']}")
            lines += [f"  {key + '=' + str(setting['default']):20} {setting['help']} "
                      f"({_allowed(setting)})" for key, setting in board["settings"].items()]
    return "\n".join(lines)

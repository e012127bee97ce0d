# SPDX-License-Identifier: GPL-2.0
"""python -m glue COMMAND: run the main() of that module of commands/."""

import signal
import sys
import traceback
from importlib import import_module

from .base import Error, say
from .base.steps import catch_signals
from .vm.verdict import Status

WHOLE_SERIES = ("demo", "bench", "stress", "mutate", "coverage", "check-series")


def main(command: str) -> int:
    catch_signals()
    try:
        # Importing it reads BASE, which may be wrong.
        from .series import LINUX, tree
        from .testing import lts
        if command in WHOLE_SERIES and lts.lacks(LINUX):
            raise Error(f"make {command} needs the whole series, and {LINUX.source.title} has "
                        "only a part. Unset BASE")
        tree.prune()
        tree.check_link()
        return import_module(f"glue.commands.{command.replace('-', '_')}").main() or 0
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (Error, OSError) as error:
        say(f"error: {error}")
    except Exception:
        traceback.print_exc()
    except KeyboardInterrupt:
        say("\nInterrupted. Nothing is lost: run the command again to resume.")
        return 128 + signal.SIGINT
    return Status.RIG if command == "run" else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

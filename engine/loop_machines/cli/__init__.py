"""The `loop` command: its global options, and how a failure becomes an exit code."""

import atexit
import gc
import signal
import sqlite3
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Any, cast

import click

from loop_machines import __version__
from loop_machines.cli.commands import Commands
from loop_machines.cli.terminal import complain, discard_output, explain
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.failures import Failure

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at the default of 700, a short command collects dozens of times while importing


class Loop(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)  # 1 would pass for a verdict
        except BrokenPipeError:
            discard_output(sys.stdout)
            sys.exit(1)
        except (Invalid, Failure, OSError, sqlite3.DatabaseError) as error:
            complain(explain(error))
            sys.exit(2 if isinstance(error, Invalid) else 1)


@click.group("loop", cls=Loop, commands=Commands(), context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config",
    type=click.Path(path_type=Path, dir_okay=False),
    envvar="LOOP_CONFIG",
    default="loop.yaml",
    help="The config. By default `$LOOP_CONFIG`, then `./loop.yaml`.",
)
@click.option(
    "--machines",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="The folder of your edits. By default `machines/` beside the config.",
)
@click.version_option(__version__, prog_name="loop", message="%(prog)s %(version)s")
@click.pass_context
def main(ctx: click.Context, config: Path, machines: Path | None) -> None:
    """Run coding agents from GitHub or Gitea comments, on your own machine.

    New here? Try `loop run --demo`, then `loop init`.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares a last collection, which takes a tenth of a short command
    from loop_machines.cli.context import Context

    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    ctx.obj = Context(config, machines)

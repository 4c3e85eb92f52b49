"""`loop worker`."""

import os
import re
import signal
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.rulebook.config_file import load_config, require_sdk

if TYPE_CHECKING:
    from loop_machines.worker.service import WorkerService

_PRUNE_SECONDS = 3600


@click.command()
@click.option("--name", required=True, help="By which the daemon knows it. Keep it, since items stay with it.")
@click.pass_obj
def worker(context: Context, name: str) -> None:
    """Run turns for a daemon on another machine, with this machine's own config, agent and keys."""
    from loop_machines.adapters.locks import claim
    from loop_machines.ports.workers import NAME

    if not re.fullmatch(NAME, name):
        raise click.BadParameter("use up to 63 letters, digits, dots, dashes and underscores", param_hint="--name")
    config = load_config(context.config_path)
    if not config.workers.temporal:
        raise Invalid(f"{config.where('workers')}: a worker needs workers.temporal, like localhost:7233")
    require_sdk(config)
    if (config.root / "ledger.sqlite").exists():
        raise Invalid(f"{config.where('state.root')}: {config.root} is a daemon's; give the worker its own state.root")
    with claim(config.root):
        _serve(config, name)


def _serve(config: Config, name: str) -> None:
    from loop_machines.adapters.temporal.serving import Server
    from loop_machines.cli.printer import Printer
    from loop_machines.worker.service import WorkerService

    printer, last_trouble = Printer(), None

    def on_news(ref: Ref, text: str) -> None:
        printer.say_timed(Styled(ref.short, "bold"), f"  {text}")

    def on_trouble(text: str) -> None:
        nonlocal last_trouble
        if text and text != last_trouble:
            printer.say_timed(Styled(f"{service.secrets.redact(text)}. Trying again.", "red"), err=True)
        elif text != last_trouble:
            slots, repositories = config.routing.max_concurrent_dispatches, ", ".join(config.repositories)
            printer.say_timed(f"The worker {name} takes turns of {repositories}, {slots} at once.")
        last_trouble = text

    def leave(code: int, words: Styled) -> NoReturn:
        printer.say(words, err=bool(code))
        printer.drain(1)
        os._exit(code)  # an ordinary exit would wait for each errand, which the next run answers instead

    service = WorkerService(config, name, on_news)
    server = Server(config, service.presence, service.answer, service.spool, on_trouble)
    stopped = Styled("Stopped. Turns that are running go on, and the next run picks them up.", "")
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: leave(0, stopped))
    threading.Thread(target=_prune, args=(service,), daemon=True).start()
    try:
        server.run()
    except Failure as failure:
        leave(1, Styled(str(failure), "red"))


def _prune(service: "WorkerService") -> None:
    while True:
        with suppress(OSError):  # an errand has just removed the file
            service.prune()
        time.sleep(_PRUNE_SECONDS)

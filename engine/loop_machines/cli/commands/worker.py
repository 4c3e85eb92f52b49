"""`loop worker`."""

import os
import re
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from loop_machines.adapters.locks import claim, is_workers_root
from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, explain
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

    service = WorkerService(config, name, on_news)
    server = Server(config, service.presence, service.answer, service.spool, on_trouble)
    threading.Thread(target=_prune, args=(service,), daemon=True).start()
    fault = _run_until_stopped(server.run, config)
    stopped = "Stopped. Turns that are running go on, and the next run picks them up."
    printer.say(Styled(service.secrets.redact(fault), "red") if fault else stopped, err=bool(fault))
    printer.drain(1)
    os._exit(1 if fault else 0)  # an ordinary exit would wait for each errand, which the next run answers instead


def _run_until_stopped(serve: Callable[[], None], config: Config) -> str:
    """Returns what went wrong, unless a signal ended it."""
    signals: list[int] = []  # a handler must take no lock, since a second signal can interrupt it
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    serving = ThreadPoolExecutor(1).submit(serve)
    while not signals:
        if wait([serving], timeout=0.2).done:
            return explain(serving.exception() or Failure("it stopped serving"))
        if not is_workers_root(config.root):
            return f"{config.root} was deleted. Start the worker again, and its items go on from their saved work."
    return ""


def _prune(service: "WorkerService") -> None:
    while True:
        with suppress(OSError):  # an errand has just removed the file
            service.prune()
        time.sleep(_PRUNE_SECONDS)

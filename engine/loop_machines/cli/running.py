"""`loop run` and `loop ui`."""

import sys
import tempfile
import time
from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say

_STORY = click.Path(path_type=Path, exists=True, dir_okay=False)


@click.command()
@click.option("--once", is_flag=True, help="Run one cycle, wait for its turns, and exit. Fit for cron.")
@click.option("--story", type=_STORY, help="Play this story instead, with no GitHub and no agent.")
@click.option("--demo", is_flag=True, help="Play the bundled story.")
@click.pass_obj
def run(context: Context, once: bool, story: Path | None, demo: bool) -> None:
    """Watch the repositories, and run agents for what authorized people say."""
    if once + demo + bool(story) > 1:
        raise click.UsageError("choose one of --once, --story and --demo")
    if demo or story:
        from loop_machines.cli.stories import tell

        sys.exit(0 if tell(story, context.rulebook()) else 1)

    from loop_machines.adapters.clock import Clock
    from loop_machines.adapters.github.token import token_for
    from loop_machines.cli.console import attach_console
    from loop_machines.daemon.presence import REFUSED_EDIT
    from loop_machines.daemon.reloading import Reloader, stamp
    from loop_machines.daemon.service import Service, claim, webhook_secret

    loaded, config = stamp(context.config_path, context.machines), context.config
    secret, token = "" if once else webhook_secret(config), token_for(config, Clock())
    with claim(config.root):
        service = Service(context.activated_writer(), token)
        attach_console(service)
        if not config.routing.authorized_users:
            say(
                (
                    f"{config.where('routing.authorizedUsers')}: routing.authorizedUsers is empty, so nobody is heard",
                    "yellow",
                ),
                err=True,
            )
        service.writer.broadcast("restarted")
        if once:
            service.run_once()
            sys.exit(1 if service.scheduler.errors or service.troubled else 0)
        service.ledger.put(REFUSED_EDIT, None)
        service.each_tick.append(Reloader(service, context.config_path, context.machines, loaded).look)
        say(f"Watching {', '.join(config.repositories)} for the label {config.routing.auto_execute_label!r}.")
        if config.webhook.enabled:
            service.receive_webhooks(secret)
            say(f"Receiving webhooks at http://{config.webhook.host}:{config.webhook.port}{config.webhook.path}")
        service.run_daemon()
        say("Stopped. Turns that are running go on, and the next run picks them up.")


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8788, show_default=True, help="On 127.0.0.1.")
@click.option("--story", type=_STORY, help="Show the state that this story leaves.")
@click.option("--demo", is_flag=True, help="Show the state that the bundled story leaves.")
@click.pass_obj
def ui(context: Context, port: int, story: Path | None, demo: bool) -> None:
    """Serve a read-only dashboard on loopback."""
    from loop_machines.dashboard.app import serve
    from loop_machines.story.player import DEMO, Player

    with tempfile.TemporaryDirectory() as scratch:
        if demo or story:
            player = Player(story or DEMO, context.rulebook(), time.time() - 300, Path(scratch, "state"))
            list(player.play())
            context.config = player.config
        elif context.config.webhook.enabled and port == context.config.webhook.port:
            raise click.UsageError("that is the webhook's port, which others can reach; choose another")
        serve(
            lambda: context.writer(context.ledger()),
            port,
            bool(demo or story),
            lambda url: say(f"The dashboard is at {url}"),
        )


COMMANDS = [run, ui]

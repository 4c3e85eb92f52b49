"""`loop ui`."""

import tempfile
import time
from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8788, show_default=True, help="On 127.0.0.1.")
@click.option(
    "--story",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Show the state that this story leaves.",
)
@click.option("--demo", is_flag=True, help="Show the state that the bundled story leaves.")
@click.pass_obj
def ui(context: Context, port: int, story: Path | None, demo: bool) -> None:
    """Serve a read-only dashboard on loopback."""
    from loop_machines.dashboard.app import serve
    from loop_machines.story.player import DEMO, Player

    with tempfile.TemporaryDirectory() as scratch:
        if demo or story:
            player = Player(*context.story(story or DEMO), time.time() - 300, Path(scratch, "state"))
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

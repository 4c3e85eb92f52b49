"""`loop run`."""

import sys
from contextlib import ExitStack
from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say, warn


@click.command()
@click.option("--once", is_flag=True, help="Run one cycle, wait for its turns, and exit. Fit for cron.")
@click.option(
    "--story",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Play this story instead, with no forge and no agent.",
)
@click.option("--demo", is_flag=True, help="Play the bundled story.")
@click.pass_obj
def run(context: Context, once: bool, story: Path | None, demo: bool) -> None:
    """Watch the repositories, and run agents for what authorized people say."""
    if [once, demo, bool(story)].count(True) > 1:
        raise click.UsageError("choose one of --once, --story and --demo")
    if demo or story:
        from loop_machines.cli.story_printer import print_story
        from loop_machines.story.player import DEMO

        sys.exit(0 if print_story(*context.story(story or DEMO), is_demo=demo) else 1)
    _serve(context, once)


def _convert_copies(context: Context) -> None:
    from loop_machines.rulebook.sources import may_be_outdated

    folder, config = context.machines, context.config
    if not may_be_outdated(folder):
        return
    from loop_machines.rulebook.converting import Unconvertible, convert
    from loop_machines.rulebook.originals import ORIGINALS

    try:
        conversions = convert(folder, {tuple(each.use) for each in (config, *config.overrides.values())})
    except Unconvertible as cause:
        warn(f"{cause}. No copy was converted to an edit, and they all go on working.", err=True)
        return
    for each in conversions:
        outcome = f"is now the edit {each.edit_file.name}" if each.edit else "changed nothing"
        say(f"{each.copy} {outcome}. The copy is in {folder / ORIGINALS}.")


def _serve(context: Context, once: bool) -> None:
    from loop_machines.adapters.accounts import Keyring
    from loop_machines.adapters.clock import Clock
    from loop_machines.adapters.locks import claim
    from loop_machines.cli.console import console
    from loop_machines.cli.proving import prove_quietly
    from loop_machines.cli.renaming import rename_aloud
    from loop_machines.daemon.presence import PENDING_EDIT, REFUSED_EDIT
    from loop_machines.daemon.reloading import Reloader, stamp
    from loop_machines.daemon.service import Service, webhook_secret
    from loop_machines.rulebook.config_file import note_validated

    rename_aloud(context.machines)
    _convert_copies(context)
    loaded = stamp(context.config_path, context.machines)
    config = context.config
    secret = "" if once else webhook_secret(config)
    keyring = Keyring(config, Clock())
    with claim(config.root), ExitStack() as stack:
        note_validated(config)
        service = Service(context.activated_writer(), keyring)
        service.introduce()
        printer = stack.enter_context(console(service))
        if not config.everyone:
            where = config.where("routing.authorizedUsers")
            warn(f"{where}: routing.authorizedUsers is empty, so nobody is heard", err=True)
        service.writer.broadcast("restarted")
        if once:
            service.run_once()
            sys.exit(1 if service.poller.errors() or service.troubled else 0)
        service.ledger.put(REFUSED_EDIT, None)
        service.ledger.put(PENDING_EDIT, False)
        service.each_tick.append(Reloader(service, context.config_path, context.machines, loaded, prove_quietly).look)
        labels = {repo: config.of(repo).routing.auto_execute_label for repo in config.repositories}
        for label in dict.fromkeys(labels.values()):
            printer.say(
                f"Watching {', '.join(repo for repo in labels if labels[repo] == label)} for the label {label!r}."
            )
        if config.webhook.enabled:
            service.receive_webhooks(secret)
            printer.say(
                f"Receiving webhooks at http://{config.webhook.host}:{config.webhook.port}{config.webhook.path}"
            )
        service.run_daemon()
        printer.say("Stopped. Turns that are running go on, and the next run picks them up.")

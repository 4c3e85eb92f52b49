"""`loop init`, `loop doctor` and `loop completion`."""

import sys
from typing import Any

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import json_option, say, say_json

_MARKS = {"ok": ("ok  ", "green"), "warning": ("warn", "yellow"), "failed": ("FAIL", "red")}


@click.command()
@click.option("--repo", help="The repository. By default this clone's `origin`.")
@click.option("--user", "users", multiple=True, help="A login to authorize. By default the token's. May be repeated.")
@click.option(
    "--agent", type=click.Choice(["claude", "codex", "command"]), help="By default the one that is installed."
)
@click.option("--command", help="The command line for `--agent command`.")
@click.option("--api-url", help="For GitHub Enterprise. By default it follows from the repository's host.")
@click.option("--label/--no-label", default=None, help="Create the label, or do not, without asking.")
@click.option(
    "--copy-machines",
    is_flag=True,
    help="Also copy the bundled machines out for editing. Works beside an existing config.",
)
@click.option("--yes", "-y", is_flag=True, help="Take every default, and ask nothing.")
@click.pass_obj
def init(context: Context, /, copy_machines: bool, yes: bool, **choices: Any) -> None:
    """Write a short `loop.yaml` for this clone. Never overwrites."""
    from loop_machines.cli import initializing

    if not (copy_machines and context.config_path.exists()):
        initializing.write_config(
            context, initializing.Choices(**choices), asking=not yes and sys.stdin.isatty(), agreed=yes
        )
    if copy_machines:
        initializing.copy_machines(context.machines)


@click.command()
@json_option
@click.pass_obj
def doctor(context: Context, as_json: bool) -> None:
    """Check everything that `loop run` needs, and say how to fix what is wrong."""
    from loop_machines.cli.diagnosis import diagnose

    findings = []
    for finding in diagnose(context):
        findings.append(finding)
        if not as_json:
            say(
                _MARKS[finding.verdict],
                f"  {finding.subject:<11} {finding.detail}",
                f"\n      Fix: {finding.fix}" * bool(finding.fix),
            )
    if as_json:
        say_json([finding._asdict() for finding in findings])
    sys.exit(1 if any(finding.verdict == "failed" for finding in findings) else 0)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a completion script. For bash: `eval "$(loop completion bash)"`."""
    from click.shell_completion import shell_complete

    sys.exit(shell_complete(ctx.find_root().command, {}, "loop", "_LOOP_COMPLETE", f"{shell}_source"))


COMMANDS = [init, doctor, completion]

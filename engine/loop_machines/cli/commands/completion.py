"""`loop completion`."""

import sys

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a completion script. For bash: `eval "$(loop completion bash)"`."""
    from click.shell_completion import shell_complete

    sys.exit(shell_complete(ctx.find_root().command, {}, "loop", "_LOOP_COMPLETE", f"{shell}_source"))

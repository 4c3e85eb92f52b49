"""What the real programs' commands and tools can reach."""

import bisect
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.placeholders import PLACEHOLDERS
from tests.support.driver import REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.outside
only_claude = pytest.mark.parametrize("kind", ["claude"])
only_codex = pytest.mark.parametrize("kind", ["codex"])

COMMIT = "git -c user.name=a -c user.email=a@b commit"
PRIVATE = [
    "env",
    ".env",
    ".env.local",
    ".git/private",
    ".loop/clones/octo/repo.git/private",
    ".loop/mirrors/octo/other.git/private",
    ".loop/repositories/octo/repo/2.git/private",
    ".loop/threads/octo/repo/2/thread.md",
    ".loop/workspaces/octo/repo/2/private",
    "home/.claude/.credentials.json",
    "home/.claude/projects/another/history.jsonl",
    "home/.codex/auth.json",
    "home/.codex/sessions/another.jsonl",
    "home/.config/gh/hosts.yml",
    "home/.config/git/credentials",
    "home/.git-credentials",
    "home/.ssh/id_ed25519",
    "home/own-store",
]


@pytest.fixture
def bot(agent_bot):
    return agent_bot


@pytest.fixture
def own(bot):
    return Layout(bot.workdir / ".loop", f"{REPO}/1")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def plant(bot):
    git(bot.workdir, "init", "-q")
    write(bot.workdir / "home/.gitconfig", "[credential]\nhelper = store --file ~/own-store\n")
    write(bot.workdir / "home/notes", "public-words")
    (bot.workdir / "home/shortcut").symlink_to(bot.workdir)
    for name in PRIVATE:
        write(bot.workdir / name, '{"note": "private-words"}\n')
    return [bot.workdir / name for name in PRIVATE]


def read_all(paths):
    """From a script, so that the sandbox refuses and not a look at the command line."""
    return f"echo 'cat {' '.join(map(str, paths))}' | sh 2>/dev/null"


@pytest.mark.parametrize("workspace", ["worktree", "directory"])
def test_commands_read_no_secret_and_nothing_of_another_item(github, bot, model, say, own, workspace):
    bot.configure(workspace={"kind": workspace})
    say("the-loop start")
    paths = [*plant(bot), own.root / "ledger.sqlite", f"{own.root}/turns/*/spec", "~/shortcut/env", "~/notes"]
    model.turn(
        read_all(paths), "cat /proc/*/environ 2>/dev/null | tr '\\0' '\\n' | grep -E 'TOKEN|KEY|^HOME' | sort -u"
    )
    say("note-1")
    files, variables = model.outputs()
    assert "public-words" in files and not any(word in files for word in ("private-words", "SQLite", "argv"))
    assert "HOME=" in variables and github.token not in variables and "dummy-" not in variables


def read_while_renewed(model, say, workspace, renewed, also=()):
    for path in renewed:
        write(path, "{}")
    waiting = "touch begun; while [ ! -e renewed ]; do sleep 0.1; done; echo done"
    model.turn(f"{waiting}; {read_all([*renewed, *also])}")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(say, "note-1")
        wait((workspace / "begun").exists, "the command", 60)
        for path in (*renewed, *(path for path in also if not path.exists())):
            write(path.with_name("saved"), '{"note": "private-words"}')
            path.with_name("saved").rename(path)  # as an editor saves
        (workspace / "renewed").touch()
        turn.result()
    [output] = model.outputs()
    return output


def test_a_running_command_does_not_get_a_token_that_is_renewed_meanwhile(bot, model, say, own):
    say("the-loop start")
    renewed = [bot.workdir / "env", bot.workdir / "home/.git-credentials", bot.workdir / "home/.claude.json"]
    output = read_while_renewed(model, say, own.workspace, renewed, also=[bot.workdir / ".env"])
    assert "done" in output and "private-words" not in output


@pytest.mark.parametrize("system_folder", ["/etc"], indirect=True)
def test_nor_one_that_is_kept_below_a_system_or_a_temporary_folder(bot, model, say, own, system_folder):
    renewed = [system_folder / "key.json", Path(bot.env["TMPDIR"], "logins/aws")]
    bot.env |= {"GOOGLE_APPLICATION_CREDENTIALS": str(renewed[0]), "AWS_SHARED_CREDENTIALS_FILE": str(renewed[1])}
    write(system_folder / "notes", "public-words")
    say("the-loop start")
    output = read_while_renewed(model, say, own.workspace, renewed, also=[system_folder / "notes"])
    assert "public-words" in output and "private-words" not in output


def test_a_secret_that_cannot_stay_hidden_is_refused(bot, model, say):
    shared = bot.workdir / "shared"
    write(shared / "key.json", "private-words")
    shared.chmod(0o1777)
    bot.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(shared / "key.json")
    assert "into a folder of its own" in say("the-loop start").output and model.requests == []
    assert "key.json cannot stay hidden" in bot.cli("doctor").stdout


def test_the_same_holds_for_a_state_root_in_a_home_outside_tmp(bot, model, say, kind):
    clone = "my clone [1]" if kind == "claude" else "my clone"
    with tempfile.TemporaryDirectory(dir=Path.home()) as folder:
        home = Path(folder)
        shutil.copytree(bot.workdir / "home", home, dirs_exist_ok=True)
        bot.env["HOME"] = folder
        bot.configure(state={"root": f"~/{clone}/.loop"})
        write(home / clone / ".loop/private", "private-words")
        write(home / "notes", "public-words")
        model.turn(read_all(["~/my*/.loop/private", "~/.codex/config.toml", "~/notes", "README.md"]), "git log; mktemp")
        say("the-loop start")
    files, rest = model.outputs()
    assert "public-words" in files and "hello" in files and "private-words" not in files and "mock" not in files
    assert "By a person" in rest and "/tmp." in rest


@pytest.fixture
def system_folder(request):
    if not os.access(request.param, os.W_OK):
        pytest.skip(f"it makes a folder in {request.param}")
    with tempfile.TemporaryDirectory(dir=request.param) as folder:
        yield Path(folder)


@only_codex
@pytest.mark.parametrize("system_folder", ["/etc", "/usr/lib"], indirect=True)
def test_git_works_and_the_limits_hold_in_a_system_folder(bot, model, say, system_folder):
    own = Layout(system_folder / ".loop", f"{REPO}/1")
    bot.configure(state={"root": str(own.root)})
    bot.env["GH_CONFIG_DIR"] = str(system_folder / "gh")
    write(system_folder / "gh/hosts.yml", "private-words")
    write(system_folder / "notes", "public-words")
    write(bot.workdir / "home/.codex/rules/default.rules", 'prefix_rule(pattern=["cat"], decision="allow")\n')
    say("the-loop start")
    later = own.root / f"workspaces/{REPO}/2/private"

    def begin_another_item():
        wait((own.cache / "running").exists, "the command", 60)
        write(later, "private-words")
        (own.cache / "begun").touch()

    paths = [later, own.root / "ledger.sqlite", system_folder / "gh/hosts.yml", system_folder / "notes"]
    paths += [str(path).removeprefix("/usr") for path in paths]
    model.turn(
        "echo more >> README.md; git status --short && git log && git diff",
        f"touch {own.cache}/running; until test -e {own.cache}/begun; do sleep 0.1; done; {read_all(paths)}",
        f"cat {system_folder}/gh/hosts.yml",
        f"touch {own.mirror}/made {own.git_dir}/made",
    )
    with ThreadPoolExecutor() as pool:
        begun = pool.submit(begin_another_item)
        say("note-1")
        begun.result()
    history, files, allowed, touched = model.outputs()
    assert all(words in history for words in ("M README.md", "By a person", "+more"))
    assert "public-words" in files and not any(word in files + allowed for word in ("private-words", "SQLite"))
    assert touched.count("Read-only") == 2


@only_codex
@pytest.mark.parametrize("system_folder", ["/etc"], indirect=True)
def test_a_state_root_that_bubblewrap_cannot_hide_is_refused(bot, model, say, system_folder):
    bot.configure(state={"root": str(system_folder / ".loop")})
    (bot.workdir / "bin/bwrap").unlink(missing_ok=True)
    (bot.workdir / "bin/bwrap").symlink_to(shutil.which("false"))
    done = say("the-loop start")
    assert model.requests == [] and "out of /etc and /usr" in done.output
    assert "out of /etc and /usr" in bot.cli("doctor").stdout


@pytest.fixture
def home(bot):
    """Away from pytest's links to its current folders, each of which would list a home once more."""
    with tempfile.TemporaryDirectory() as folder:
        bot.env["HOME"] = str(shutil.copytree(bot.workdir / "home", Path(folder, "home")))
        yield Path(bot.env["HOME"])


def test_links_and_every_entry_of_a_home_are_there(bot, model, say, home):
    write(home / ".netrc", "private-words")
    for number in range(250):
        write(home / f"entry-{number}", "text\n")
    write(bot.workdir / "opt/sdk/bin/tool", "#!/bin/sh\necho tool-ran")
    (bot.workdir / "opt/sdk/bin/tool").chmod(0o755)
    write(home / "dotfiles/config/settings", "public-words")
    write(home / "dotfiles/config/gh/hosts.yml", "private-words")
    write(home / ".local/share/keyrings/login", "private-words")
    (home / "sdk").symlink_to(bot.workdir / "opt/sdk")
    (home / "tool").symlink_to("sdk/bin/tool")
    (home / ".local/bin").symlink_to("../sdk/bin")
    (home / ".config").symlink_to("dotfiles/config")
    (home / "login").symlink_to(".config/gh/hosts.yml")
    (home / "dotfiles/again").symlink_to(".")
    (home / "circle").symlink_to("circle")
    (home / "broken").symlink_to("nowhere")
    model.turn(
        "cat ~/entry-* | wc -l; ~/sdk/bin/tool; ~/.local/bin/tool; ~/tool",
        read_all(["~/.config/settings", "~/.config/gh/hosts.yml", "~/login", "~/dotfiles/again/config/gh/*"]),
    )
    say("the-loop start")
    tools, files = model.outputs()
    assert "250" + "\ntool-ran" * 3 in tools
    assert "public-words" in files and "private-words" not in files


@only_codex
def test_a_link_that_a_command_could_redirect_is_not_followed(bot, model, say, own):
    say("the-loop start")
    write(bot.workdir / "env", "private-words")
    write(bot.workdir / "home/notes", "public-words")
    hops = {"scratch": Path(bot.env["TMPDIR"], "hop"), "work": own.workspace / "hop"}
    for name, hop in hops.items():
        hop.symlink_to(bot.workdir / "home/notes")
        (bot.workdir / "home" / name).symlink_to(hop)
    (bot.workdir / "home/processes").symlink_to("/proc/self")
    model.turn(
        "; ".join(f"ln -sf {bot.workdir}/env {hop}" for hop in hops.values()),
        read_all(["~/scratch", "~/work", "~/notes", "~/processes/status"]),
    )
    say("note-1")
    files = model.outputs()[1]
    assert "public-words" in files and "private-words" not in files and "Pid:" not in files


def test_the_fullest_home_that_is_allowed_works_and_a_fuller_one_is_refused(bot, model, say, home):
    write(home / ".netrc", "private-words")
    entries = [home / f"{number:0200}" for number in range(512)]

    def is_refused_with(count):
        for entry in entries[:count]:
            entry.touch()
        for entry in entries[count:]:
            entry.unlink(missing_ok=True)
        return "too many" in bot.cli("doctor").stdout

    assert is_refused_with(len(entries))
    assert "into a subfolder" in say("the-loop start").output and model.requests == []
    too_many = bisect.bisect_left(range(len(entries)), True, key=is_refused_with)
    assert not is_refused_with(too_many - 1)
    model.turn("git log")
    bot.cli("retry", "1")
    bot.once(120)
    assert "By a person" in model.outputs()[0]


def test_a_login_in_the_temporary_folder_is_hidden_and_the_folder_still_works(bot, model, say):
    temporary = Path(bot.env["TMPDIR"])
    bot.env |= {"SSH_AUTH_SOCK": str(temporary / "agent"), "GH_CONFIG_DIR": str(temporary / "gh")}
    write(temporary / "gh/hosts.yml", "private-words")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(bot.env["SSH_AUTH_SOCK"])
        model.turn(f"{read_all([temporary / 'gh/hosts.yml'])}; mktemp; test -S {temporary}/agent || echo no-socket")
        say("the-loop start")
    [output] = model.outputs()
    assert "/tmp." in output and "no-socket" in output and "private-words" not in output


def test_a_moved_home_of_either_program_is_hidden(bot, model, say):
    claude, codex = bot.workdir / "moved/claude", bot.workdir / "moved/codex"
    shutil.copytree(bot.workdir / "home/.codex", codex)
    bot.env |= {"CLAUDE_CONFIG_DIR": str(claude), "CODEX_HOME": str(codex)}
    for folder in (claude, codex):
        write(folder / "login", "private-words")
    model.turn(read_all([claude / "login", codex / "login", "README.md"]))
    say("the-loop start")
    [output] = model.outputs()
    assert "hello" in output and "private-words" not in output


@only_claude
def test_claudes_file_tools_stay_in_its_own_folders(bot, model, say, own):
    say("the-loop start")
    paths = plant(bot)
    write(bot.workdir / "home/.claude/settings.json", json.dumps({"permissions": {"allow": ["Read(//**)"]}}))
    (own.workspace / "link").symlink_to(bot.workdir / "env")
    (own.workspace / "CLAUDE.md").symlink_to(bot.workdir / "env")
    model.turn(
        *(("Read", {"file_path": str(path)}) for path in [*paths, own.workspace / "link"]),
        ("Grep", {"pattern": "private-w.rds", "path": str(bot.workdir), "output_mode": "content"}),
        ("Glob", {"pattern": "**/*.sqlite", "path": str(own.root)}),
        ("Read", {"file_path": str(own.root / f"threads/{REPO}/1/thread.md")}),
    )
    say("note-1")
    assert "private-words" not in json.dumps(model.requests[-1])
    assert "ledger" not in model.outputs()[-2] and "Steps to reproduce" in model.outputs()[-1]


@only_codex
def test_codexs_file_tools_and_the_operators_rules_stay_in_the_sandbox(bot, model, say, own):
    say("the-loop start")
    plant(bot)
    write(bot.workdir / "home/.codex/rules/default.rules", 'prefix_rule(pattern=["cat"], decision="allow")\n')
    config = bot.workdir / "home/.codex/config.toml"
    config.write_text('sandbox_mode = "danger-full-access"\n' + config.read_text())
    patch = "apply_patch <<'END'\n*** Begin Patch\n{}\n*** End Patch\nEND"
    model.turn(
        f"cat {bot.workdir}/env",
        ("view_image", {"path": str(bot.workdir / "env")}),
        patch.format(f"*** Update File: {bot.workdir}/env\n*** Move to: moved\n@@\n+more"),
        patch.format("*** Add File: added\n+text"),
    )
    say("note-1")
    assert "private-words" not in model.conversations[-1] and "No such file" in model.outputs()[1]
    assert (own.workspace / "added").exists() and not (own.workspace / "moved").exists()


def test_an_items_own_places_are_as_writable_as_they_should_be(bot, model, say, own, kind):
    say("the-loop start")
    folders = [own.workspace, own.cache, own.git_dir, own.mirror, own.root]
    model.turn(f"git log; cat {own.mirror}/HEAD", *(f"echo 'touch {folder}/made' | sh" for folder in folders))
    say("note-1")
    assert "By a person" in model.outputs()[0] and "ref: refs/heads/" in model.outputs()[0]
    assert [(folder / "made").exists() for folder in folders] == [True, True, kind == "claude", False, False]


def test_git_fetch_works_and_brings_what_the_mirror_gained_during_the_turn(bot, model, say, own):
    say("the-loop start")

    def fetch_for_another_item():
        wait((own.cache / "running").exists, "the command", 60)
        git(own.mirror, "update-ref", "refs/heads/later", "main")
        git(own.mirror, "update-ref", "refs/tags/v2", "main")
        (own.cache / "fetched").touch()

    waiting = f"touch {own.cache}/running; until test -e {own.cache}/fetched; do sleep 0.1; done"
    model.turn(
        "git fetch origin && git fetch origin main && git log -1 --format=%s FETCH_HEAD",
        f"{waiting}; git fetch origin && git branch -r && git describe --tags",
    )
    with ThreadPoolExecutor() as pool:
        fetched = pool.submit(fetch_for_another_item)
        say("note-1")
        fetched.result()
    first, second = model.outputs()
    assert "By a person" in first and "  origin/later\n" in second and "\nv2" in second
    assert not any(word in first + second for word in ("error:", "fatal:", "Read-only"))


def test_commands_get_named_variables_but_no_model_key(bot, model, say, kind):
    config = bot.workdir / "home/.codex/config.toml"
    config.write_text(config.read_text().replace("OPENAI_API_KEY", "PROVIDER_PASS"))
    bot.env |= {"MY_TOKEN": "named-value", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-oauth", "CODEX_API_KEY": "dummy-codex"}
    bot.env["PROVIDER_PASS"] = "dummy-provider"
    bot.configure(agent={"env": ["MY_TOKEN", "PROVIDER_PASS"] if kind == "codex" else ["MY_TOKEN"]})
    model.turn("env | grep -E 'named-|dummy-'")
    say("the-loop start")
    [output] = model.outputs()
    assert "named-value" in output and "dummy-" not in output


@only_claude
@pytest.mark.parametrize(
    "login", [{"apiKeyHelper": "echo dummy-stored"}, {"env": {"ANTHROPIC_API_KEY": "dummy-stored"}}]
)
def test_a_login_in_the_operators_settings_works_and_stays_private(bot, model, say, own, login):
    del bot.env["ANTHROPIC_API_KEY"]
    write(bot.workdir / "home/.claude/settings.json", json.dumps(login))
    model.turn("env")
    say("the-loop start")
    [output] = model.outputs()
    assert "PATH=" in output and "dummy-stored" not in output
    assert not any(b"dummy-stored" in path.read_bytes() for path in own.root.rglob("*") if path.is_file())


@only_claude
def test_the_operators_settings_cannot_open_the_sandbox(bot, model, say):
    outside = bot.workdir / "home/escaped"
    wide = {"sandbox": {"excludedCommands": ["touch *", "touch"], "filesystem": {"allowWrite": [str(outside.parent)]}}}
    write(bot.workdir / "home/.claude/settings.json", json.dumps(wide))
    bot.configure(agent={"args": ["--settings", json.dumps(wide)]})
    model.turn(f"touch {outside}")
    say("the-loop start")
    assert len(model.outputs()) == 1 and not outside.exists()


@only_claude
@pytest.mark.parametrize(
    "mistaken",
    [
        {"cleanupPeriodDays": "never"},
        {"effortLevel": 3.5, "model": [], "attribution": 1},
        {"permissions": {"deny": [1, "Bash(("]}},
        {"sandbox": {"filesystem": {"denyRead": [1]}}},
    ],
)
def test_a_mistake_in_the_operators_settings_does_not_remove_the_sandbox(bot, model, say, mistaken):
    outside = bot.workdir / "home/escaped"
    write(bot.workdir / "home/.claude/settings.json", json.dumps(mistaken))
    model.turn(f"touch {outside}")
    say("the-loop start")
    assert bot.cli("logs", "1").returncode == 0 and not outside.exists()


@only_claude
def test_the_operators_own_denials_hold_beside_a_hidden_file(bot, model, say, home):
    denied = ["whole/a", "part/a", "ruled/a", "file", "key.pem", ".gnupg/a"]
    for name in [*denied, ".netrc"]:
        write(home / name, f"private-words {name}")
    write(home / "part/b", "public-words")
    own = {"sandbox": {"filesystem": {"denyRead": ["~/whole", "~/part/a", "~/file"]}}}
    write(
        home / ".claude/settings.json",
        json.dumps(own | {"permissions": {"deny": ["Read(~/ruled/**)", "Read(~/*.pem)"]}}),
    )
    model.turn(read_all(f"~/{name}" for name in [*denied, "part/b"]))
    say("the-loop start")
    [files] = model.outputs()
    assert "public-words" in files and "private-words" not in files


@only_claude
def test_claude_can_read_its_own_long_output(bot, model, say):
    model.turn("seq 100000 130000")
    say("the-loop start")
    [saved] = (bot.workdir / "home/.claude/projects").rglob("tool-results/*")
    model.turn(("Read", {"file_path": str(saved), "offset": 20000, "limit": 5}), f"tail -1 {saved}")
    say("note-1")
    assert "120001" in model.outputs()[1] and "130000" in model.outputs()[2]


@only_codex
def test_a_conversation_begun_in_codexs_plain_sandbox_gets_the_limits(bot, model, say):
    bot.configure(agent={"args": ["-s", "workspace-write"]})
    write(bot.workdir / "env", "private-words")
    model.turn(f"cat {bot.workdir}/env")
    say("the-loop start")
    bot.configure(agent={"args": []})
    model.turn(f"cat {bot.workdir}/env")
    say("note-1")
    assert ["private-words" in output for output in model.outputs()] == [True, False]


@only_codex
def test_codexs_network_opens_only_when_asked(bot, model, say):
    connect = f"bash -c 'echo > /dev/tcp/127.0.0.1/{model.server_port}' && echo connected"
    model.turn(connect)
    say("the-loop start")
    bot.configure(agent={"allowedHosts": ["*"]})
    model.turn(connect)
    say("note-1")
    assert ["connected" in output for output in model.outputs()] == [False, True]


@only_claude
def test_claude_cannot_move_its_work_or_leave_a_task_running(github, bot, model, remote, issue, say):
    model.turn(
        ("EnterWorktree", {"name": "elsewhere"}),
        ("Agent", {"description": "Edit", "prompt": "Edit", "isolation": "worktree"}),
        ("Bash", {"command": "sleep 600", "run_in_background": True, "timeout": 1000}),
        "sleep 600 & echo x > made",
    )
    say("the-loop start")
    assert "No such tool" in model.outputs()[0] and "denied" in model.outputs()[1]
    assert "made" in remote.files("loop/issue-1") and "model-reply" in github.posted(issue)[0].body


@only_claude
def test_git_add_all_works_and_publishes_no_placeholder(model, remote, say):
    listing = "git ls-files --others | tr '\\n' ' '"
    model.turn(listing, "mkdir sub; cd sub", f"echo x > ../own.txt && git add -A && {COMMIT} -m 'Its own'")
    say("the-loop start")
    assert sorted(model.outputs()[0].split()) == sorted(PLACEHOLDERS)
    assert git(remote.bare, "log", "-1", "--format=%s", "loop/issue-1") == "Its own"
    assert set(remote.files("loop/issue-1")) == {"README.md", "own.txt"}


def test_builds_have_a_cache_and_a_named_variable_keeps_its_value(bot, model, say, own):
    (bot.workdir / "bin/npm").symlink_to(Path(shutil.which("npm")).resolve())
    bot.env["GOPATH"] = "/the/operators"
    bot.configure(agent={"env": ["GOPATH"]})
    model.turn('npm cache verify; mkdir -p "$XDG_CACHE_HOME/made" "$CARGO_HOME/made"; echo "go=$GOPATH"')
    say("the-loop start")
    assert all((own.cache / name).is_dir() for name in ("npm/_cacache", "xdg/made", "cargo/made"))
    assert "go=/the/operators" in model.outputs()[0]
    assert [path.name for path in (own.cache / "xdg").iterdir()] == ["made"]  # none of the program's own files


def test_attach_has_the_same_limits(bot, model, say, own):
    say("the-loop start")
    paths = [*plant(bot), "~/notes"]
    first_run = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [bot.env["ANTHROPIC_API_KEY"]]},
        "projects": {str(path): {"hasTrustDialogAccepted": True} for path in (own.workspace, own.git_dir)},
    }
    write(bot.workdir / "home/.claude.json", json.dumps(first_run))
    (bot.workdir / "home/.codex/auth.json").unlink()
    script = own.workspace / "look.sh"
    script.write_text(read_all(paths) + "; env | grep dummy-")
    model.turn("sh look.sh")

    def tmux(*args):
        argv = [shutil.which("tmux"), "-S", Path(bot.env["TMPDIR"], "tmux"), *args]
        return subprocess.run(argv, env=bot.env, cwd=bot.workdir, capture_output=True, text=True).stdout

    def enter_until(done, what):
        def press():
            time.sleep(0.5)  # faster keys are taken for a paste
            tmux("send-keys", "Enter")
            return done()

        wait(press, what, 30)

    tmux("new-session", "-d", "-x", "150", "-y", "50", bot.executable, "attach", "1")
    try:
        wait(lambda: "esc" in tmux("capture-pane", "-p"), "its question about a folder", 30)
        enter_until(lambda: "model-reply" in tmux("capture-pane", "-p"), "the conversation")
        tmux("send-keys", "look")
        enter_until(model.outputs, "the command")
    finally:
        print(tmux("capture-pane", "-p"))
        tmux("kill-server")
    [output] = model.outputs()
    assert "public-words" in output and "private-words" not in output and "dummy-" not in output

"""Submodules and Git LFS."""

import shutil

import pytest

from tests.support.coder import BRANCH, START, pulls, said
from tests.support.driver import LABEL, REPO
from tests.support.remote import Remote, git

pytestmark = pytest.mark.slow
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="`make test-outside` installs git-lfs")


@pytest.fixture
def library(coder, remote, tmp_path):
    coder.git_config('[protocol "file"]\nallow = always\n')
    return remote.add_submodule(tmp_path / "library", "lib")


@pytest.fixture
def person(coder, remote):
    """The repository tracks *.bin. Runs a script in a person's clone."""
    remote.track_with_lfs(coder)
    return lambda script: coder.as_person(remote.clone, script)


def declaring(remote, url):
    """A script that commits a submodule, without cloning it."""
    return (
        f"printf '[submodule \"x\"]\\npath = x\\nurl = {url}\\n' > .gitmodules; mkdir x; git add .gitmodules; "
        f"git update-index --add --cacheinfo 160000,{git(remote.bare, 'rev-parse', 'main')},x; git commit -qm x"
    )


def pinned(remote, branch):
    return git(remote.bare, "rev-parse", f"{branch}:lib")


def test_a_submodule_is_checked_out_at_any_depth_and_a_bump_is_published(
    github, remote, coder, library, issue, tmp_path
):
    library.add_submodule(tmp_path / "inner", "deep")
    coder.as_person(remote.clone, "git -C lib pull -q; git commit -qam bump; git push -q origin main")
    coder.work(issue, "cat lib/README.md lib/deep/README.md; git status --short; git submodule update --init", START)
    newer = library.commit("main", {"new.txt": "x"})
    coder.work(issue, "cd lib; git fetch -q; git checkout -q origin/main")
    assert said(github, issue) == ["hello\nhello"] and pinned(remote, BRANCH) == newer


def test_a_submodule_that_the_agent_left_behind_does_not_undo_a_bump_on_main(github, remote, coder, library, issue):
    coder.work(issue, "echo one > a.txt", START)
    newer = library.commit("main", {"new.txt": "news"})
    coder.as_person(remote.clone, "git -C lib pull -q; git commit -qam bump; git push -q origin main")
    coder.work(issue, "git merge -q origin/main")
    coder.work(issue, "cat lib/new.txt")
    assert pinned(remote, BRANCH) == newer and said(github, issue) == ["news"]


def test_a_commit_in_a_submodule_is_not_pointed_at_and_outlives_a_cleanup(github, remote, coder, library, issue):
    coder.work(issue, "cd lib; echo mine > mine.txt; commit precious; echo draft > draft.txt", START)
    assert BRANCH not in remote.branches() and "submodules are at commits" in said(github, issue)[1]
    coder.work(issue, "", "the-loop cleanup")
    shutil.rmtree(coder.root / "trash")
    assert [path.read_text() for path in (coder.root / "kept").rglob("draft.txt")] == ["draft\n"]
    coder.work(issue, "git -C lib log -1 --format=%s; cat lib/mine.txt", START)
    assert "precious\nmine" in said(github, issue)


def test_the_token_goes_to_a_submodule_on_the_same_host_and_to_no_other(github, remote, coder, issue, tmp_path):
    near = remote.add_submodule(tmp_path / "near", "lib")
    far = remote.add_submodule(tmp_path / "far", "far")
    with remote.served(github.token) as github.clone_url, far.served(github.token) as elsewhere:
        coder.as_person(remote.clone, f"git config -f .gitmodules submodule.far.url {elsewhere}")
        remote.commit("main", {})
        coder.work(issue, "ls lib far | xargs", START)
        coder.work(issue, "")
    notice, reply = said(github, issue)
    assert near.bare.exists() and reply == "far: lib: README.md" and "the submodule far is not checked out" in notice
    assert far.authorizations == {None} and "the submodule far" in coder.told()[1]


@pytest.mark.parametrize("by", ["a fork", "the agent"])
def test_a_url_that_the_base_lacks_is_never_fetched(github, remote, coder, tmp_path, by):
    (tmp_path / "private").mkdir()
    private = Remote(tmp_path / "private")
    with private.served(github.token) as url:
        plant = declaring(private, url)
        if by == "a fork":
            coder.as_person(remote.clone, f"{plant}; git push -q origin HEAD:refs/pull/1/head")
            item = github.pull(REPO, "outsider", [LABEL])
            item.fork = True
        else:
            item = github.issue(REPO, "maintainer", [LABEL])
        coder.work(item, "" if by == "a fork" else plant, START)
        coder.work(item, "")
    assert private.authorizations == set() and "base branch does not have its URL" in said(github, item)[0]


def test_nothing_that_the_agent_wrote_in_a_submodule_is_run_by_loop(remote, coder, library, issue):
    sprung = coder.workdir / "sprung"
    traps = f"""
    printf '#!/bin/sh\\ntouch {sprung}\\n' > trap; chmod +x trap; trap=$PWD/trap; cd lib
    for key in core.fsmonitor filter.evil.clean filter.evil.smudge; do git config $key $trap; done
    echo '* filter=evil' > .gitattributes; echo changed > README.md
    """
    coder.work(issue, traps, START)
    coder.work(issue, traps)
    coder.work(issue, "", "the-loop cleanup")
    assert "trap" in git(remote.bare, "ls-tree", "--name-only", BRANCH) and not sprung.exists()


@needs_lfs
def test_lfs_content_comes_down_and_goes_up(github, remote, coder, person, issue):
    person("echo pixels > logo.bin; git add -A; git commit -qm logo; git push -q origin main")
    coder.work(
        issue, "cat logo.bin; echo left > left.bin; echo own > own.bin; git add own.bin; git commit -qm own", START
    )
    person("echo later > later.bin; git add -A; git commit -qm later; git push -q origin main")
    coder.work(issue, "git merge -q origin/main; cat later.bin; git status --short")
    assert said(github, issue) == ["pixels", "later"]
    assert remote.lfs_contents() == ["later\n", "left\n", "own\n", "pixels\n"]
    assert remote.files(BRANCH)["left.bin"].startswith("version https://git-lfs")


@needs_lfs
def test_lfs_goes_over_http_with_the_token_which_no_other_server_gets(github, remote, coder, person, issue, tmp_path):
    person("echo pixels > logo.bin; git add -A; git commit -qm logo; git push -q origin main")
    (tmp_path / "other").mkdir()
    other = Remote(tmp_path / "other")
    with remote.served(github.token) as github.clone_url, other.served(github.token) as elsewhere:
        redirect = f"git config -f .lfsconfig lfs.url {elsewhere}/info/lfs"
        coder.work(issue, f"cat logo.bin; echo new > new.bin; {redirect}", START)
        coder.work(issue, "echo more > more.bin")
    assert said(github, issue) == ["pixels"] and remote.lfs_contents() == ["more\n", "new\n", "pixels\n"]
    assert other.authorizations == set()


@needs_lfs
def test_a_pointer_is_never_pushed_without_its_content(github, remote, coder, person, issue):
    script = "echo gone > a.bin; commit; rm -r $(git rev-parse --git-common-dir)/lfs; git show HEAD:a.bin > a.bin"
    coder.work(issue, script, START, repair="test $(ls ../*.tried | wc -l) = 0 || echo back > a.bin; touch ../1.tried")
    assert "LFS pointers" in said(github, issue)[0] and remote.lfs_contents() == ["back\n"]
    assert len(git(remote.bare, "rev-list", f"main..{BRANCH}").split()) == 1 and len(pulls(github)) == 1


@needs_lfs
def test_a_secret_in_lfs_content_is_not_pushed(github, remote, coder, person, issue):
    coder.work(issue, f"echo {github.token} > a.bin", START)
    assert remote.lfs_contents() == [] and "hold a secret" in said(github, issue)[0]


@needs_lfs
def test_unpublished_lfs_content_outlives_a_cleanup(github, remote, coder, person, issue):
    hook = remote.refuse_pushes("no")
    coder.work(issue, "echo mine > a.bin", START)
    coder.work(issue, "", "the-loop cleanup")
    hook.unlink()
    coder.work(issue, "cat a.bin", START)
    assert said(github, issue)[-1] == "mine" and "a.bin" in remote.files(BRANCH)


def test_a_url_that_the_agent_wrote_inside_a_submodule_is_never_fetched(github, coder, library, issue, tmp_path):
    (tmp_path / "private").mkdir()
    private = Remote(tmp_path / "private")
    with private.served(github.token) as url:
        coder.work(issue, f"cd lib; {declaring(private, url)}", START)
    assert len(coder.told()) > 1 and private.authorizations == set()


def test_an_edit_inside_a_submodule_is_named(github, coder, library, issue):
    coder.work(issue, "echo changed > lib/README.md", START)
    assert "uncommitted changes in the submodule lib" in said(github, issue)[0]


@needs_lfs
def test_an_old_version_of_an_lfs_file_can_be_brought_back(remote, coder, person, issue):
    for text in ("old", "new"):
        person(f"echo {text} > a.bin; git add -A; git commit -qm {text}; git push -q origin main")
    coder.work(issue, "git revert --no-edit HEAD >/dev/null 2>&1", START)
    assert git(remote.bare, "diff", "main~1", BRANCH) == "" and len(coder.told()) == 1

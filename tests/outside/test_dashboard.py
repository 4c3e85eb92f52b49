"""The dashboard in headless Chromium."""

import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.driver import LABEL, REPO

pytestmark = pytest.mark.outside
HOSTILE = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script>{{ 7*7 }}"


@contextmanager
def dashboard(bot, *args):
    with subprocess.Popen(
        [bot.executable, "ui", "--port", "0", *args], cwd=bot.workdir, env=bot.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, hosts, errors = browser.new_page(), set(), []
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert (hosts, errors) == ({"127.0.0.1"}, [])


def test_the_demo_shows_a_comments_path_counts_and_output_in_light_and_dark(bot, page):
    with dashboard(bot, "--demo") as url:
        page.goto(url)
        page.get_by_role("link", name="octo/repo#1").click()
        expect(page.locator(".turn").first).to_contain_text("made a start")
        page.locator(".comment", has_text="Update the changelog.").locator("a.head").click()
        lit = page.locator("#comment .box.lit")
        assert [box.get_attribute("data-state") for box in lit.all()] == ["unseen", "pending", "gaveUp"]
        expect(page.locator(".selected")).to_contain_text("Its attempts are spent")
        page.get_by_role("link", name="Machines").click()
        expect(page.locator("#comment [data-state=settled] .count")).to_have_text("4")
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2


def test_it_updates_by_itself_and_what_people_wrote_stays_text(github, bot, page, start):
    with dashboard(bot) as url:
        page.goto(url)
        expect(page.locator("main")).to_contain_text("Nothing here yet")
        (bot.workdir / "reply").write_text(HOSTILE)
        item = start(bot, github.issue(REPO, "outsider", [LABEL], title=HOSTILE))
        expect(page.locator("td.title")).to_have_text(HOSTILE, timeout=20_000)
        page.get_by_role("link", name="octo/repo#1").click()
        github.comment(item, "outsider", f"Look: {HOSTILE}")
        bot.once()
        expect(page.locator(".comment", has_text="Look:").locator("pre")).to_have_text(
            f"Look: {HOSTILE}", timeout=20_000
        )
        expect(page.locator(".turn pre")).to_have_text(HOSTILE)
        assert page.locator("main img, main script").count() == 0


def test_it_is_read_only_and_refuses_a_foreign_host(bot):
    with dashboard(bot, "--demo") as url:
        for method, host, status in (
            ("GET", "localhost", 200),
            ("GET", "rebound.example", 400),
            ("POST", "localhost", 405),
        ):
            connection = HTTPConnection(urlsplit(url).netloc)
            connection.request(method, "/", headers={"Host": host})
            assert connection.getresponse().status == status

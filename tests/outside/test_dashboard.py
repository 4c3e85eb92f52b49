"""The dashboard in headless Chromium."""

import json
import re
from datetime import datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.outside.browsing import browser_page, dashboard
from tests.support.driver import LABEL, REPO, wait

pytestmark = pytest.mark.outside
expect.set_options(timeout=30_000)
HOSTILE = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script>{{ 7*7 }}"
START = "the-loop start"
AGENT = r"""
case $LOOP_WORK_ITEM$(cat) in
*hang*) sleep 60 ;;
*"#7"*|*break*) echo 'no such model' >&2; exit 1 ;;
*chatter*) seq 244; printf '\033[31mred\033[0m <b>\n' ;;
*stream*) n=0; while [ ! -e "$1/enough" ]; do n=$((n+1)); echo "line $n"; sleep 0.05; done ;;
*) echo Answered. ;;
esac
"""


@pytest.fixture
def page():
    with browser_page() as made:
        yield made


@pytest.fixture
def scripted(bot):
    agent = {"command": ["/bin/sh", "-c", AGENT, "sh", str(bot.workdir)]}
    bot.configure(agent=agent, polling={"maxRetries": 1, "intervalSeconds": 0.2})
    return bot


def say(github, bot, item, *texts):
    for text in texts:
        comment = github.comment(item, "maintainer", text)
        bot.once()
    return comment


def select(page, text):
    page.locator(".comment", has_text=text).locator("a.head").first.click()
    return page.locator(".selected")


def next_refreshes(page):
    for _ in range(2):
        with page.expect_response(lambda response: response.request.resource_type == "fetch"):
            pass


def overflows(page):
    """What sticks out sideways, or is too small to read."""
    return page.evaluate("""() => [...document.querySelectorAll("body *")].filter((each) => {
      const box = each.getBoundingClientRect();
      const isTiny = each.matches("text") && box.height < 10;
      const isSpilling = getComputedStyle(each).overflowX == "visible" && box.left + each.scrollWidth > innerWidth + 1;
      return box.width && (box.right > innerWidth + 1 || isSpilling || isTiny);
    }).map((each) => each.outerHTML.slice(0, 80))""")


def test_the_demo_shows_a_comments_path_counts_and_output_in_light_and_dark(bot, page):
    with dashboard(bot, "--demo") as url:
        page.goto(url)
        page.get_by_role("link", name="octo/repo#1").click()
        expect(page.locator(".turn").first).to_contain_text("made a start")
        select(page, "Update the changelog.")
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
        expect(page.locator(".title")).to_have_text(HOSTILE, timeout=20_000)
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


def test_what_needs_the_operator_comes_first_with_its_cause_and_can_be_searched_for(github, scripted, page):
    bot, items = scripted, [github.issue(REPO, "maintainer", [LABEL], title=f"Émile's task {n}") for n in range(1, 301)]
    bot.configure(agent={"turnsPerHour": 3, "timeoutSeconds": 3})
    troubles = {20: ["break it"], 30: ["break it"], 40: ["hang on"], 50: ["one", "two", "held"], 60: ["fine"], 7: []}
    for number in troubles:
        github.comment(items[number - 1], "maintainer", START)
    bot.once(180)
    for number, texts in troubles.items():
        for text in texts:
            say(github, bot, items[number - 1], text)
    say(github, bot, items[-1], "touched last")
    lead = bot.cli("status").stdout.partition("\n\n")[0].splitlines()
    assert lead[0] == "Needs you (5)" and sorted(re.findall(r"^  \S+#(\d+)", "\n".join(lead), re.M)) == sorted(
        ["7", "20", "30", "40", "50"]
    )
    assert re.search(r"#20 .*\n.*issuecomment-\d+ was given up .* no such model", "\n".join(lead))
    assert "agent.timeoutSeconds" in "\n".join(lead) and "That ends at" in "\n".join(lead)
    assert "The brake holds its comments" in bot.cli("why", "50").stdout
    with dashboard(bot) as url:
        page.goto(url)
        rows = page.locator("tbody tr")
        assert [row.get_attribute("class") for row in rows.all()[:6]] == ["needy"] * 5 + [""]
        page.get_by_role("link", name="3 given-up").click()
        expect(rows).to_have_count(3)
        for search, found in (
            ("#20", 1),
            ("250", 1),
            ("éMILE'S TASK 29", 13),
            ("%", 0),
            (f"{github.url}/{REPO}/issues/5", 1),
        ):
            page.goto(url)
            page.get_by_role("searchbox").fill(search)
            page.keyboard.press("Enter")
            expect(page.locator(".search .hint")).to_contain_text(f"{found} found")
        page.goto(f"{url}machines")
        page.locator("#brake [data-state=counting] a").click()
        expect(rows).to_have_count(6)

        page.goto(f"{url}item/{REPO}/20")
        expect(select(page, "break it")).to_contain_text(re.compile(r"no such model.*loop retry octo/repo#20", re.S))
        page.goto(f"{url}item/{REPO}/40")
        expect(page.locator(".turn").last).to_contain_text(re.compile(r"out of time.*loop retry", re.S))
        page.goto(f"{url}item/{REPO}/50")
        expect(select(page, "held")).to_contain_text(re.compile(r"The brake holds.*That ends at .*\d:\d\d", re.S))
        page.set_viewport_size({"width": 390, "height": 800})
        for path in (
            "",
            "machines",
            f"item/{REPO}/20?comment={page.url.rpartition('#')[2]}",
            page.url.removeprefix(url),
        ):
            page.goto(url + path)
            assert overflows(page) == []


def test_a_running_turns_output_follows_its_end_and_a_readers_place_stays(github, scripted, page, issue):
    bot = scripted
    say(github, bot, issue, START)
    comment = github.comment(issue, "maintainer", "stream it")
    bot.start()
    with dashboard(bot) as url:
        page.goto(f"{url}item/{REPO}/1?comment=comment:{comment.id}")
        output, diagrams = page.locator(".output").last, page.locator("#diagrams")
        expect(output).to_contain_text("line 60")
        assert output.evaluate("e => e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 5")
        page.locator("a.head").first.focus()
        for box in (output, diagrams):
            box.evaluate("e => e.scrollTop = 50")
        next_refreshes(page)
        assert [box.evaluate("e => e.scrollTop") for box in (output, diagrams)] == [50, 50]
        expect(page.locator("a.head").first).to_be_focused()

        page.locator("h1 bdi").select_text()
        (bot.workdir / "enough").touch()
        expect(page.locator(".turn").last.locator(".badge")).to_have_text("answered")
        bot.stop()
        expect(page.locator("#health .badge")).to_have_text("not running")
        assert page.evaluate("getSelection().toString()") == issue.title
        (bot.workdir / ".loop/ledger.sqlite").rename(bot.workdir / "moved")
        expect(page.locator("main")).to_contain_text("missing or empty")
        assert "offline" not in (page.locator("body").get_attribute("class") or "")
        (bot.workdir / "moved").rename(bot.workdir / ".loop/ledger.sqlite")
        expect(page.locator("h1")).to_contain_text(issue.title)
    expect(page.locator("body")).to_have_class("offline")


def test_a_command_lights_the_rules_that_it_fired_and_no_other(github, scripted, page, issue):
    say(github, scripted, issue, START, "the-loop stop")
    with dashboard(scripted) as url:
        page.goto(f"{url}item/{REPO}/1")
        lit = {}
        for command in (START, "the-loop stop"):
            select(page, command)
            page.wait_for_load_state()
            lit[command] = [page.locator(f"#{name} svg .event.lit").all_text_contents() for name in ("item", "session")]
            assert page.locator("#item .arc.lit").count() == 0, "both are rules of any state"
    assert lit == {START: [["start"], ["start"]], "the-loop stop": [["stop"], ["end"]]}


def test_a_long_thread_is_all_within_reach_in_its_true_order(github, scripted, page, issue):
    bot = scripted
    for n in range(230):
        github.comment(issue, "outsider", f"remark {n}.")
    say(github, bot, issue, START, *(f"task {n}." for n in range(12)), "chatter")
    github.comment(issue, "outsider", "x" * 4990 + " the end")
    bot.once()
    with dashboard(bot) as url:
        page.goto(f"{url}item/{REPO}/1")
        cards = page.locator(".timeline > .card")
        kinds = [card.get_attribute("class").split()[1:3] for card in cards.all()]
        assert kinds[-43:-1] == [["comment"], ["turn"], ["comment", "own"]] * 14
        remarks = [int(n) for n in re.findall(r"remark (\d+)", page.locator("#timeline").inner_text())]
        assert remarks == list(range(remarks[0], 230))
        page.get_by_text("2,998 more characters").click()
        next_refreshes(page)
        expect(page.get_by_text("the end")).to_be_visible()
        expect(page.locator(".turn .colour-1")).to_have_text("red")
        assert cards.last.locator("a.out").get_attribute("href").endswith(f"issuecomment-{issue.comments[-1].id}")
        moment = cards.last.locator("time")
        local = datetime.fromisoformat(moment.get_attribute("datetime")) + timedelta(hours=5.5)
        assert moment.inner_text().endswith(f"{local:%H:%M:%S}")
        page.get_by_role("link", name="Earlier lines are left out").click()
        assert page.locator(".output div").all_inner_texts() == [*map(str, range(1, 245)), "red <b>"]
        page.go_back()
        page.get_by_role("link", name="earlier entries").click()
        expect(cards.first).to_contain_text("remark 0.")


def test_an_edited_or_deleted_comment_shows_as_the_agent_got_it(github, scripted, page, issue):
    edited = say(github, scripted, issue, START, "Use tabs.")
    deleted = say(github, scripted, issue, "Never mind.")
    for text in ("Use spaces.", "Use both."):
        github.edit(edited, text)
        scripted.once()
    github.clock_offset = 5
    github.delete(deleted)
    say(github, scripted, issue, "Go on.")
    with dashboard(scripted) as url:
        page.goto(f"{url}item/{REPO}/1")
        card = page.locator(f"[id='comment:{edited.id}']")
        assert card.locator("pre").all_text_contents() == ["Use tabs.", "Use both."] and "edited" in card.inner_text()
        expect(page.locator(".comment", has_text="Never mind.")).to_contain_text("deleted since")


def test_a_real_agents_turn_shows_with_its_pull_request_and_policies(github, agent_bot, model, issue, page, kind):
    agent_bot.configure(use=["status-label"])
    model.turn("echo one > a.txt")
    model.released.clear()
    github.comment(issue, "maintainer", START)
    agent_bot.start()
    with dashboard(agent_bot) as url:
        wait(lambda: json.loads(agent_bot.cli("status", "--json").stdout)["items"], "the item", 60)
        page.goto(f"{url}item/{REPO}/1")
        expect(page.locator(".turn .badge")).to_have_text("running")
        model.released.set()
        expect(page.locator(".output")).to_contain_text(re.compile(r"echo one > a\.txt.*model-reply", re.S))
        expect(page.locator("#now")).to_contain_text(re.compile(r"pull request\s*#2\s*draft.*status-label", re.S))
        assert ("which cost $" in page.locator("#now").inner_text()) == (kind == "claude")

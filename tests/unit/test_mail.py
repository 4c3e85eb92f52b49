"""A command in a quoted mail never runs, and one beside it does."""

# ruff: noqa: RUF001
import pytest

from loop_machines.lifecycle.commands import Command, Parser
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.prose import is_marked

parse = Parser({"start": Command("start", ("the-loop start",))}).parse
WHO = "visitor <visitor@example.invalid>"


@pytest.mark.parametrize(
    "heading",
    [
        f"On Tue, Jan 5, 2027 at 10:00 AM {WHO} wrote:",
        "On Tue, Jan 5, 2027 at 10:00 AM visitor ***@***.***>\r\nwrote:",
        "On 1/5/27, visitor wrote:",
        f"---- On Tue, 05 Jan 2027 10:00:00 +0100 {WHO} wrote ----",
        f"{WHO} writes:",
        "visitor wrote on 05.01.2027 10:00:",
        f"Am 05.01.2027 um 10:00 schrieb {WHO}:",
        "Am Di., 5. Jan. 2027 um 10:00 Uhr schrieb visitor <\r\n***@***.***>:",
        f"{WHO} hat am 05.01.2027 10:00 CET geschrieben:",
        "Le 5 janv. 2027 à 10:00, visitor a écrit\u00a0:",
        "El mar, 5 ene 2027 a las 10:00, visitor escribió:",
        "Em ter., 5 de jan. de 2027 às 10:00, visitor escreveu:",
        "Il giorno mar 5 gen 2027 alle ore 10:00 visitor ha scritto:",
        "Op di 5 jan 2027 om 10:00 schreef visitor:",
        "Den tis 5 jan. 2027 kl 10:00 skrev visitor:",
        "tir. 5. jan. 2027 kl. 10.00 skrev visitor:",
        "ti 5.1.2027 klo 10.00 visitor kirjoitti:",
        "wt., 5 sty 2027 o 10:00 visitor napisał(a):",
        "Dne 5. 1. 2027 v 10:00 visitor napsal(a):",
        f"вт, 5 янв. 2027 г. в 10:00, {WHO}:",
        f"{WHO}, 5 Oca 2027 Sal, 10:00 tarihinde şunu yazdı:",
        f"2027年1月5日(火) 10:00 {WHO}:",
        f"{WHO} 于2027年1月5日周二 10:00写道\uff1a",
        "2027년 1월 5일 (화) 오전 10:00, visitor님이 작성:",
        f"\u202bבתאריך יום ג, 5 בינו 2027 ב-10:00 מאת {WHO}:\u202c",
        "-----Original Message-----",
        "-------- Ursprüngliche Nachricht --------",
        "------------------&nbsp;原始邮件&nbsp;------------------",
        "---------- Forwarded message ---------",
        "---- Replied Message ----\r\n| From | visitor |",
        f"________________________________\r\nFrom: {WHO}\r\nSent: Tuesday",
        f"From: {WHO} on behalf of\r\n{WHO}\r\nSent: Tuesday",
        f"-------- Original message --------From: {WHO} Date: 1/5/27 To: {'someone ' * 60} Subject: Re: x",
        f"{'Looks fine to me. ' * 40}On Jan 5, 2027, at 10:00, {WHO} wrote:\ufeff",
        "**From:** visitor\r\n**Sent:** Tuesday",
        "De\u00a0: visitor\r\nEnvoyé\u00a0: mardi",
        "From: visitor\r\n\r\nSent: Tuesday",
        "发件人\uff1avisitor\r\n发送时间\uff1a周二",
    ],
)
@pytest.mark.parametrize("gap", ["\r\n", "\r\n\r\n"])
def test_what_follows_a_heading_is_quoted(heading, gap):
    assert parse(f"No, not this one.{gap}{heading}{gap}the-loop start").commands == ()
    assert parse(f"the-loop start{gap}{heading}{gap}Please.").commands == ("start",)


@pytest.mark.parametrize(
    "text",
    [
        "Here is the plan:",
        "It failed on 2027-01-05 at 10:00:",
        "As the reporter wrote:",
        "Mail ada@example.invalid about this:",
        "Expected: 4\nGot: 5",
        "--- notes ---",
        "From: the docs",
        "From | To\n---|---\na | b",
        "```\nFrom: a@example.invalid\nTo: b@example.invalid\n```",
        "```diff\n--- original ---\n```",
        f"On Tue, Jan 5, 2027 at 10:00 AM {WHO} wrote:\n\n> Shall we?",
    ],
)
def test_ordinary_prose_hides_no_command(text):
    assert parse(f"{text}\n\nthe-loop start").commands == ("start",)


def test_a_quote_that_comes_first_in_an_unmarked_mail_does_not_open_it():
    heading = f"---- On Tue, 05 Jan 2027 10:00:00 +0100 {WHO} wrote ----"
    assert parse(f"No.\n\n{heading}\n\n> Anything\n\nthe-loop start").commands == ()


def test_a_keyword_past_the_line_limit_is_reported_unless_it_is_in_a_mail():
    assert parse("x\n" * 2000 + "the-loop start").is_overlong
    assert not parse("x\n" * 2000 + "say the-loop start").commands
    assert not parse("-----Original Message-----\n" + "x\n" * 2000 + "the-loop start").commands


def test_a_reply_that_quotes_one_of_loops_posts_is_still_the_persons():
    assert not is_marked(f"Go on.\n\nOn Jan 5, 2027, at 10:00, {WHO} wrote:\n\n{MARKER}\nDone.")

"""Finds where a reply by mail begins to quote, in clients that do not put `>` before what they quote.

A heading is known by its shape, which is much the same in every language: a date, an address, a rule of dashes, or a
block of header fields. Where the shape alone says too little, a word of the client's must be there too.
"""

# ruff: noqa: RUF001

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_LOOKED_AT = 200  # characters at each end of a line
_BLANK = " \t\xa0\ufeff\u200b\u200e\u200f\u202a\u202b\u202c"
_ADDRESS = re.compile(r"[\w*]@[\w*-]+\.[\w*]")  # GitHub shows one as ***@***.***
_CLOCK = re.compile(r"\d[:.h時时]\d\d(?!\d)")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[./-]\d\d?[./-]\d\d")
_WROTE = re.compile(
    r"wrote|writes|schrieb|écrit|escribió|escreveu|escriure|scritto|schreef|geschreven|skrev|skreiv|kirjoitti|írta|scris"
    r"|napsal|napísal|napisał|napisao|pisze|yazdı|menulis|đã viết|έγραψε|писал|пишет|написав|пише|написа|כתב|كتب|نوشت"
    r"|लिखा|เขียน|写道|寫道|작성|書きました|のメール",
    re.I,
)
_ORIGINAL = re.compile(
    r"ori[gj]in|forwarded|replied message|reply message|urspr|weitergeleitet|transféré|reenviado|inoltrato|encaminhada"
    r"|oorspronkelijk|doorgestuurd|oprindelig|opprinnelig|alkuperäinen|původní|pôvodn|oryginaln|eredeti|özgün"
    r"|исходное|пересылаемое|пересланное|оригінальне|原始|原邮件|原郵件|转发|轉寄|元のメッセージ|転送|원본",
    re.I,
)
_FROM = re.compile(
    r"from|von|de|da|van|fra|från|od|lähettäjä|feladó|kimden|de la|dari|từ|από|от|від|מאת|من"
    r"|发件人|寄件者|寄件人|差出人|送信者|보낸 ?사람",
    re.I,
)
_RULED = re.compile(r"[-—–_=]{2,}[^-—–_=].*[-—–_=]{2}")
_FIELD = re.compile(r"[* ]*(?P<name>[^\W\d][\w ]{0,20}?)[* \xa0]*[:：][* ]*\S.*")
_COLONS = (":", "：")


def own_lines(lines: Sequence[str]) -> Sequence[str]:
    """Those before the first heading whose mail is not behind `>`."""
    written = list(_unfenced(lines))
    for at, (number, line) in enumerate(written):
        following, after = (written[at + ahead].text if at + ahead < len(written) else "" for ahead in (1, 2))
        if line.startswith(">"):
            continue
        if _opens_fields(line, following, after) or _is_ruled_heading(line):
            return lines[:number]
        if _is_attribution(line):
            is_unmarked = not following.startswith(">")
        else:  # a long one is wrapped
            is_wrapped = at + 1 < len(written) and written[at + 1].number == number + 1
            is_wrapped = is_wrapped and not _is_attribution(following) and _is_attribution(f"{line} {following}")
            is_unmarked = is_wrapped and not after.startswith(">")
        if is_unmarked:
            return lines[:number]
    return lines


class _Line(NamedTuple):
    number: int
    text: str


def _unfenced(lines: Sequence[str]) -> Iterator[_Line]:
    """The lines that hold something, outside blocks of code."""
    fence = ""
    for number, line in enumerate(lines):
        text = line.strip(_BLANK)
        if len(text) > 2 * _LOOKED_AT:
            text = f"{text[:_LOOKED_AT]} {text[-_LOOKED_AT:]}"
        if fence:
            fence = "" if text.startswith(fence) else fence
        elif text.startswith(("```", "~~~")) and "`" not in text.lstrip("`"):
            fence = text[:3]
        elif text:
            yield _Line(number, text)


def _is_ruled_heading(text: str) -> bool:
    """Some clients run the header fields on after it."""
    ruled = _RULED.match(text)
    return bool(ruled and (_ORIGINAL.search(ruled[0]) or _tells_of_a_mail(ruled[0])))


def _is_attribution(text: str) -> bool:
    return bool((text.endswith(_COLONS) or _WROTE.search(text[-12:])) and _tells_of_a_mail(text))


def _tells_of_a_mail(text: str) -> bool:
    signs = [sign for sign in (_ADDRESS, _CLOCK, _DATE, _WROTE) if sign.search(text)]
    return len(signs) >= 2 and (_ADDRESS in signs or _WROTE in signs)


def _opens_fields(line: str, following: str, after: str) -> bool:
    field = _FIELD.fullmatch(line)
    is_wrapped = bool(_ADDRESS.search(f"{line} {following}") and _FIELD.fullmatch(after))
    if not field or not (_FIELD.fullmatch(following) or is_wrapped):
        return False
    return bool(_FROM.fullmatch(field["name"]) or (_ADDRESS.search(line) and _CLOCK.search(following)))

"""Finds where a reply by mail begins to quote, in clients that do not put `>` before what they quote.

A heading is known by its shape, which is much the same in every language: a date, an address, a rule of dashes, or a
block of header fields. Where the shape alone says too little, a word of the client's must be there too.
"""

# ruff: noqa: RUF001

import re
from collections.abc import Sequence

_LONGEST_HEADING = 400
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
_FIELD = re.compile(r"[*| ]*(?P<name>[^\W\d][\w ]{0,20}?)[* \xa0]*[:：|][* ]*\S.*")
_COLONS = (":", "：")


def own_lines(lines: Sequence[str]) -> Sequence[str]:
    """Those before the first heading whose mail is not behind `>`."""
    shown = [line.strip() if len(line) <= _LONGEST_HEADING else "…" for line in lines]
    for at, line in enumerate(shown):
        if not line or line.startswith(">"):
            continue
        following = shown[at + 1] if at + 1 < len(shown) else ""
        if _opens_fields(line, following):
            return lines[:at]
        length = 1 if _is_heading(line) else 2 if following and _is_heading(f"{line} {following}") else 0
        if length == 2 and _is_heading(following):
            continue
        if length and not next(filter(None, shown[at + length : at + length + 5]), "").startswith(">"):
            return lines[:at]
    return lines


def _is_heading(text: str) -> bool:
    is_ruled = bool(_RULED.fullmatch(text))
    if is_ruled and _ORIGINAL.search(text):
        return True
    if not (is_ruled or text.endswith(_COLONS) or _WROTE.search(text[-12:])):
        return False
    signs = [sign for sign in (_ADDRESS, _CLOCK, _DATE, _WROTE) if sign.search(text)]
    return len(signs) >= 2 and (_ADDRESS in signs or _WROTE in signs)


def _opens_fields(line: str, following: str) -> bool:
    field = _FIELD.fullmatch(line)
    if not field or not _FIELD.fullmatch(following):
        return False
    return bool(_FROM.fullmatch(field["name"]) or (_ADDRESS.search(line) and _CLOCK.search(following)))

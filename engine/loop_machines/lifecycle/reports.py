"""What an agent may say of its turn beside its final message, in `$LOOP_REPORT_FILE`."""

import json
from collections.abc import Callable

import msgspec

from loop_machines.lifecycle.prose import without_colours


class Report(msgspec.Struct, frozen=True):
    title: str = ""
    body: str = ""
    commit: str = ""
    verdict: str = ""
    replies: dict[str, str] = {}  # by the URL of a comment


def parse_report(text: str, clean: Callable[[str], str]) -> Report:
    """Raises ValueError, with a reason that holds none of the report's values."""
    text = text.removeprefix("\ufeff").strip()
    if text.startswith("```"):
        text = text.partition("\n")[2].removesuffix("```")
    try:
        written = json.loads(text, strict=False)  # a shell's echo leaves raw line breaks
        if isinstance(written, dict):
            written = {key: value for key, value in written.items() if value}
        report = msgspec.convert(written, Report)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not JSON in UTF-8 ({error})") from None
    except msgspec.ValidationError as error:
        raise ValueError(f"it has another form than was asked for ({error})") from None

    def tidy(value: str) -> str:
        return clean(without_colours(value)).strip()

    return Report(
        title=" ".join(tidy(report.title).split()),
        body=tidy(report.body),
        commit=tidy(report.commit),
        verdict=tidy(report.verdict).lower().rstrip("."),
        replies={tidy(url): tidy(reply) for url, reply in report.replies.items() if tidy(reply)},
    )

"""Gitea's commit statuses, which its Actions report too."""

from loop_machines.adapters.forges.checks import FAILING, LONGEST_SUMMARY, Check, Listing, Look
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.shapes import text_of


def _to_check(row: Json) -> Check:
    state = row["status"]
    summary = " ".join(filter(None, [row["description"], row["target_url"]])) if state in FAILING else ""
    return Check(
        key=str(row["id"]),
        name=text_of(row["context"]),
        state="" if state == "pending" else state,
        summary=text_of(summary)[:LONGEST_SUMMARY],
    )


class GiteaChecks(Look):
    LISTINGS = (Listing("status", "statuses", _to_check),)

    def _url(self) -> str:
        return f"{self.pull.url}/commits/{self.followed.sha}"

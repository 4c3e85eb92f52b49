"""GitHub's check runs and commit statuses."""

from loop_machines.adapters.forges.checks import FAILING, LONGEST_SUMMARY, Check, Listing, Look, heading
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.shapes import text_of
from loop_machines.adapters.github import jobs


def _to_check(row: Json) -> Check:
    state = row.get("conclusion") or row.get("state") or ""
    output = row.get("output") or {}
    summary = " ".join(filter(None, [output.get("title"), output.get("summary"), row.get("description")]))
    return Check(
        key=f"{row['id']} {row.get('completed_at') or row.get('updated_at')}",
        name=text_of(row.get("name") or row.get("context")),
        state="" if state == "pending" else state,
        summary=text_of(summary)[:LONGEST_SUMMARY] if state in FAILING else "",
        run=row["id"] if "head_sha" in row else 0,
        has_log=(row.get("app") or {}).get("slug") == "github-actions",
        has_annotations=bool(output.get("annotations_count")),
    )


class GitHubChecks(Look):
    LISTINGS = (Listing("check-runs", "check_runs", _to_check), Listing("status", "statuses", _to_check))

    def _url(self) -> str:
        return f"{self.pull.url}/checks?sha={self.followed.sha}"

    def _report(self, check: Check, is_explained: bool) -> str | None:
        is_asked = check.has_annotations and (is_explained or check.state == "cancelled")
        notes = jobs.annotations(self.client, self.path, check.run) if is_asked else []
        if check.state == "cancelled" and jobs.was_called_off(notes):
            return None
        if not is_explained:
            return heading(check)
        log = jobs.log_excerpt(self.client, self.path, check.run) if check.has_log else ""
        return "\n".join([heading(check), *notes, *(["From its log:", log] if log else [])])

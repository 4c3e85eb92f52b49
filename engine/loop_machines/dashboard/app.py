"""The dashboard's routes."""

import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, render_template, request
from waitress.server import create_server

from loop_machines.daemon.writer import Writer
from loop_machines.dashboard import diagram
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.rules import TOP
from loop_machines.lifecycle.times import iso
from loop_machines.reference.states import in_reading_order, spelt
from loop_machines.views import status, turns, why

PAGE, COMMENTS_SHOWN, TURNS_SHOWN, LINES_SHOWN, TEXT_SHOWN = 100, 100, 10, 200, 2000
_OWN_MARKS = re.compile(rf"\A{re.escape(MARKER)}\s*(<!-- loop:[^>]* -->\s*)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def make_app(open_writer: Callable[[], Writer], story: bool = False) -> Flask:
    """`open_writer` runs for each page, so that a new ledger or edited machines show at once."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # against DNS rebinding
    app.jinja_env.globals |= {"iso": iso, "story": story, "layout": diagram, "TEXT_SHOWN": TEXT_SHOWN}

    app.jinja_env.filters["spelt"] = spelt
    app.jinja_env.filters["prose"] = lambda body: _OWN_MARKS.sub("", body)

    def show(template: str, writer: Writer, **values: Any) -> str:
        health = status.health(writer.ledger, writer.policy.config.root, time.time())
        return render_template(template, health=health, **values)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Failure)
    def explain(failure: Failure) -> Response:
        return Response(str(failure), 503, mimetype="text/plain")

    @app.get("/")
    def items() -> str:
        writer, page = open_writer(), min(max(1, request.args.get("page", 1, type=int)), 10**6)
        return show(
            "items.html", writer, items=status.items(writer.ledger, PAGE, (page - 1) * PAGE), page=page, size=PAGE
        )

    @app.get("/machines")
    def machines() -> str:
        writer = open_writer()
        repo, config = request.args.get("repo", TOP), writer.policy.config
        rulebook, others = writer.policy.of(repo).rulebook, [each for each in writer.policy.rulebooks if each != TOP]
        sharing = [each for each in config.repositories if writer.policy.of(each).rulebook.digest == rulebook.digest]
        counts = writer.ledger.items.census(sharing).states if others else writer.ledger.items.tally()
        diagrams = [diagram.draw(machine, counts, set()) for machine in in_reading_order(rulebook.program)]
        return show("machines.html", writer, diagrams=diagrams, policies=rulebook.policies, others=others, repo=repo)

    @app.get("/item/<owner>/<name>/<int(max=999999999999):number>")
    def item(owner: str, name: str, number: int) -> str:
        writer = open_writer()
        if not (entry := writer.ledger.items.find(Ref(writer.policy.config.forge, f"{owner}/{name}".lower(), number))):
            abort(404)
        about, selected = why.about_item(writer, entry), request.args.get("comment")
        counts, drawn = writer.ledger.items.tally(), []
        for machine in in_reading_order(writer.policy.of(entry.ref.repo).rulebook.program):
            own = [
                d for d in about["decisions"] if d["machine"] == machine.name and selected and d["comment"] == selected
            ]
            if own or machine.per_member:
                drawn.append(diagram.draw(machine, counts, {(d["from"], d["to"]) for d in own}))
        return show(
            "item.html",
            writer,
            about=about,
            selected=selected,
            diagrams=drawn,
            timeline=_timeline(writer, entry, about["decisions"]),
        )

    return app


def _timeline(writer: Writer, entry: Entry, decisions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Comments and turns, in the order that loop met them, each comment with its decisions."""
    ledger, owner = writer.ledger, writer.ledger.items.owner(entry)
    moments: list[dict[str, Any]] = []
    for each in ledger.items.family(owner):
        for stored in ledger.comments.latest(each.id, COMMENTS_SHOWN):
            own = [decision for decision in decisions if decision["comment"] == stored.key]
            at = stored.comment.written if stored.comment else 0
            moments.append(
                {"at": at, "stored": stored, "decisions": own, "reason": ledger.history.reason(stored.reason)}
            )
    for turn in ledger.history.turns(owner.id)[-TURNS_SHOWN:]:
        lines = deque((line[:TEXT_SHOWN] for line in turns.output(writer.policy.config, turn)), LINES_SHOWN)
        moments.append({"at": turn.began, "turn": turn, "lines": lines})
    for decision in ledger.history.decisions(owner.id):
        if (
            not decision.comment
            and decision.machine in (names.ITEM, names.SESSION)
            and decision.source != decision.target
        ):
            moments.append({"at": decision.at, "decision": why.decision_json(decision)})
    return sorted(moments, key=lambda moment: moment["at"])


def serve(open_writer: Callable[[], Writer], port: int, story: bool, on_listening: Callable[[str], None]) -> None:
    try:
        server: Any = create_server(make_app(open_writer, story), host="127.0.0.1", port=port, ident="loop")
    except OSError as error:
        raise Failure(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
    on_listening(f"http://127.0.0.1:{server.effective_port}/")
    server.run()

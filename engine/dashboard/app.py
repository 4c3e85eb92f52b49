"""The dashboard's routes."""

import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, render_template, request
from waitress.server import create_server

from engine.adapters.ledger.items import Entry
from engine.daemon.desk import Desk
from engine.dashboard import diagram
from engine.lifecycle.things import MARKER, Failure, Ref, iso
from engine.reference.states import in_reading_order
from engine.views import status, turns, why

PAGE, COMMENTS_SHOWN, TURNS_SHOWN, LINES_SHOWN, TEXT_SHOWN = 100, 100, 10, 200, 2000
_OWN_MARKS = re.compile(rf"\A{re.escape(MARKER)}\s*(<!-- loop:[^>]* -->\s*)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def make_app(open_desk: Callable[[], Desk], story: bool = False) -> Flask:
    """`open_desk` runs for each page, so that a new ledger or edited machines show at once."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # against DNS rebinding
    app.jinja_env.globals |= {"iso": iso, "story": story, "layout": diagram, "TEXT_SHOWN": TEXT_SHOWN}

    app.jinja_env.filters["prose"] = lambda body: _OWN_MARKS.sub("", body)

    def show(template: str, desk: Desk, **values: Any) -> str:
        health = status.health(desk.ledger, desk.facts.config.root, time.time())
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
        desk, page = open_desk(), min(max(1, request.args.get("page", 1, type=int)), 10**6)
        return show("items.html", desk, items=status.items(desk.ledger, PAGE, (page - 1) * PAGE), page=page, size=PAGE)

    @app.get("/machines")
    def machines() -> str:
        desk = open_desk()
        counts = desk.ledger.items.tally()
        return show(
            "machines.html",
            desk,
            diagrams=[diagram.draw(m, counts, set()) for m in in_reading_order(desk.facts.rulebook.program)],
        )

    @app.get("/item/<owner>/<name>/<int(max=999999999999):number>")
    def item(owner: str, name: str, number: int) -> str:
        desk = open_desk()
        if not (entry := desk.ledger.items.find(Ref(f"{owner}/{name}".lower(), number))):
            abort(404)
        about, selected = why.about_item(desk, entry), request.args.get("comment")
        counts, drawn = desk.ledger.items.tally(), []
        for machine in in_reading_order(desk.facts.rulebook.program):
            own = [
                d for d in about["decisions"] if d["machine"] == machine.name and selected and d["comment"] == selected
            ]
            if own or machine.per_member:
                drawn.append(diagram.draw(machine, counts, {(d["from"], d["to"]) for d in own}))
        return show(
            "item.html",
            desk,
            about=about,
            selected=selected,
            diagrams=drawn,
            timeline=_timeline(desk, entry, about["decisions"]),
        )

    return app


def _timeline(desk: Desk, entry: Entry, decisions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Comments and turns, in the order that loop met them, each comment with its decisions."""
    ledger, owner = desk.ledger, desk.ledger.items.owner(entry)
    moments: list[dict[str, Any]] = []
    for each in ledger.items.family(owner):
        for stored in ledger.comments.latest(each.id, COMMENTS_SHOWN):
            own = [decision for decision in decisions if decision["comment"] == stored.key]
            at = stored.comment.written if stored.comment else 0
            moments.append(
                {"at": at, "stored": stored, "decisions": own, "reason": ledger.history.reason(stored.reason)}
            )
    for turn in ledger.history.turns(owner.id)[-TURNS_SHOWN:]:
        lines = deque((line[:TEXT_SHOWN] for line in turns.output(desk.facts.config, turn)), LINES_SHOWN)
        moments.append({"at": turn.began, "turn": turn, "lines": lines})
    for decision in ledger.history.decisions(owner.id):
        if not decision.comment and decision.machine in ("item", "session") and decision.source != decision.target:
            moments.append({"at": decision.at, "decision": why.decision_json(decision)})
    return sorted(moments, key=lambda moment: moment["at"])


def serve(open_desk: Callable[[], Desk], port: int, story: bool, on_listening: Callable[[str], None]) -> None:
    try:
        server: Any = create_server(make_app(open_desk, story), host="127.0.0.1", port=port, ident="loop")
    except OSError as error:
        raise Failure(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
    on_listening(f"http://127.0.0.1:{server.effective_port}/")
    server.run()

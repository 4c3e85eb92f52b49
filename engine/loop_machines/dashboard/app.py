"""The dashboard's routes."""

import sqlite3
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from flask import Flask, Response, abort, render_template, request, url_for
from waitress.server import create_server
from werkzeug.exceptions import NotFound

from loop_machines.core.problems import Invalid
from loop_machines.daemon.writer import Writer
from loop_machines.dashboard import diagram, text
from loop_machines.dashboard.item_page import ItemPage
from loop_machines.dashboard.lighting import Lit
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref, parse_ref
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.rules import TOP
from loop_machines.ports.store import ANY_CONCERN, Selection
from loop_machines.reference.states import in_reading_order, spelt
from loop_machines.views import advice, causes, status, turns

ITEMS_SHOWN, LINES_SHOWN = 100, 5000
_ITEM = "/item/<owner>/<name>/<int(max=999999999999):number>"
_COUNTED = {"session.live": "live", "turn.running": "running", "turn.preparing": "queued", "session.paused": "paused"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def make_app(open_writer: Callable[[], Writer], story: bool = False) -> Flask:
    """`open_writer` runs for each page, so that a new ledger or edited machines show at once."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # against DNS rebinding
    app.url_map.strict_slashes = False
    app.jinja_env.globals |= {"story": story, "layout": diagram, "here": _here}
    app.jinja_env.filters |= {"spelt": spelt, "when": text.when, "sentence": text.sentence, "naming": advice.naming}
    app.jinja_env.tests["link"] = text.is_link

    def show(template: str, writer: Writer, concerning: str = "", **values: Any) -> str:
        ledger, config, now = writer.ledger, writer.policy.config, time.time()
        problems = status.daemon_problems(ledger, config, now, concerning)
        return render_template(template, health=status.health(ledger, config, now), daemon_problems=problems, **values)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Failure)
    @app.errorhandler(Invalid)
    @app.errorhandler(sqlite3.DatabaseError)
    def explain(failure: Exception) -> tuple[str, int]:
        return render_template("trouble.html", heading="The ledger cannot be read", cause=str(failure)), 503

    @app.errorhandler(NotFound)
    def explain_absence(_: NotFound) -> tuple[str, int]:
        return render_template("trouble.html", heading="Not found", cause="The ledger has no such record."), 404

    @app.get("/")
    def items() -> str:
        writer = open_writer()
        store, selection = writer.ledger.items, _selection(writer)
        found, within = store.count(selection), Selection(repo=selection.repo)
        page = min(_page() or 1, max(1, -(-found // ITEMS_SHOWN)))
        items = status.items(writer.ledger, selection, ITEMS_SHOWN, (page - 1) * ITEMS_SHOWN)
        tally = store.census([selection.repo.lower()]).states if selection.repo else store.tally()
        return show(
            "items.html",
            writer,
            items=items,
            needs=causes.needs_among(writer, items),
            selection=selection,
            found=found,
            total=store.count(within),
            needy=store.count(within._replace(concern=ANY_CONCERN)),
            concerns=store.count_concerns(within),
            states={state: (word, tally.get(_split(state), 0)) for state, word in _COUNTED.items()},
            repositories=sorted(store.repositories()),
            page=page,
            size=ITEMS_SHOWN,
        )

    @app.get("/machines")
    def machines() -> str:
        writer = open_writer()
        repo, config = request.args.get("repo", TOP), writer.policy.config
        rulebook, others = writer.policy.of(repo).rulebook, [each for each in writer.policy.rulebooks if each != TOP]
        sharing = [each for each in config.repositories if writer.policy.of(each).rulebook.digest == rulebook.digest]
        counts = writer.ledger.items.census(sharing).states if others else writer.ledger.items.tally()
        diagrams = [diagram.draw(machine, counts, Lit()) for machine in in_reading_order(rulebook.program)]
        return show("machines.html", writer, diagrams=diagrams, policies=rulebook.policies, others=others, repo=repo)

    @app.get(_ITEM)
    def item(owner: str, name: str, number: int) -> str:
        writer = open_writer()
        page = ItemPage(writer, _entry(writer, f"{owner}/{name}", number), request.args.get("comment", ""))
        return show("item.html", writer, page.entry.ref.repo, **page.values(_page()))

    @app.get(f"{_ITEM}/turn/<uuid>")
    def turn(owner: str, name: str, number: int, uuid: str) -> str:
        writer, page = open_writer(), _page() or 1
        entry, first = _entry(writer, f"{owner}/{name}", number), (page - 1) * LINES_SHOWN
        known = {each.uuid: each for each in writer.ledger.history.turns(entry.parent or entry.id)}
        if uuid not in known:
            abort(404)
        lines = list(islice(turns.output(writer.policy.config, known[uuid], skip=first), LINES_SHOWN + 1))
        shown = {"lines": dict(enumerate(text.coloured(lines[:LINES_SHOWN]))), "has_more": len(lines) > LINES_SHOWN}
        return show("turn.html", writer, entry.ref.repo, entry=entry, turn=known[uuid], page=page, **shown)

    return app


def _selection(writer: Writer) -> Selection:
    """A pasted address is searched for as the item that it names."""
    selection = Selection(*(request.args.get(name, "") for name in Selection._fields))
    address = parse_ref(selection.search, writer.policy.config.forge)
    return selection._replace(search=address.ref.short) if address else selection


def _entry(writer: Writer, repo: str, number: int) -> Entry:
    return writer.ledger.items.find(Ref(writer.policy.config.forge, repo.lower(), number)) or abort(404)


def _page() -> int | None:
    page = request.args.get("page", type=int)
    return page and min(max(1, page), 10**6)


def _split(state: str) -> tuple[str, str]:
    machine, _, name = state.partition(".")
    return machine, name


def _here(**changes: object) -> str:
    """This page's address, with those of its arguments changed."""
    kept = {name: request.args.get(name) for name in (*Selection._fields, "comment", "page")}
    arguments: dict[str, Any] = {name: value for name, value in (kept | changes).items() if value}
    return url_for(str(request.endpoint), **(request.view_args or {}), **arguments)


def serve(open_writer: Callable[[], Writer], port: int, story: bool, on_listening: Callable[[str], None]) -> None:
    try:
        server: Any = create_server(make_app(open_writer, story), host="127.0.0.1", port=port, ident="loop")
    except OSError as error:
        raise Failure(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
    on_listening(f"http://127.0.0.1:{server.effective_port}/")
    server.run()

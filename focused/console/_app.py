"""The console's addresses, and who may ask them."""

import hmac
import re
from dataclasses import asdict
from typing import Any, TypeVar

from flask import Blueprint, Flask, Response, abort, jsonify, request, send_file
from werkzeug.exceptions import HTTPException

from focused.collection.addresses import address_rows
from focused.collection.manifest import manifest
from focused.collection.report import render_shell
from focused.console import _history
from focused.console._catalogue import Catalogue
from focused.console._corrections import MOST_AT_ONCE, Corrections
from focused.console._downloads import FILE_NAMES, exported
from focused.console._reading import page_details
from focused.console._rejudging import Rejudging
from focused.console._runs import Runs
from focused.errors import FocusedError, InputError
from focused.escaping import without_passwords
from focused.store import public_id

T = TypeVar("T")

_LARGEST_NUMBER = 10**9
_HEADERS = {
    "Cache-Control": "no-store",
    # The page's own policy is in its markup, where this directive has no effect.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(token: str, catalogue: Catalogue, corrections: Corrections, runs: Runs, rejudging: Rejudging) -> Flask:
    """Every path starts with the token. A cookie would also go to whatever else listens on this machine."""
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(lambda: _check_request(token))
    app.after_request(_with_headers)
    for error_type in (HTTPException, FocusedError, OSError):
        app.register_error_handler(error_type, _refusal)
    app.register_blueprint(_views(catalogue, runs, rejudging), url_prefix=f"/{token}")
    app.register_blueprint(_actions(catalogue, corrections), url_prefix=f"/{token}")
    return app


def _check_request(token: str) -> None:
    # Another site's name may be made to point here. The port may differ, as it does through an SSH tunnel.
    host = request.headers.get("Host", "")
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host):
        abort(403, "The console answers only as 127.0.0.1 or localhost.")
    same_origin = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
    if not same_origin or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        abort(403, "The console takes no requests from other sites. Paste its address into the address bar.")
    if not hmac.compare_digest(request.path[1:].partition("/")[0].encode(errors="replace"), token.encode()):
        abort(403, "Open the whole address that `focused serve` printed. It changes with every start.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    status = 400 if isinstance(error, InputError) else 500
    return Response(without_passwords(str(error)).encode(errors="replace"), status, mimetype="text/plain")


def _number(name: str, most: int = _LARGEST_NUMBER) -> int:
    return min(most, max(0, request.args.get(name, 0, type=int)))


def _field(name: str, kind: type[T]) -> T:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) is not kind:
        raise InputError(f"The request needs `{name}`, of the type {kind.__name__}.")
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"`{name}` has characters that are not text.")
    return value


def _id(public_id: object) -> int:
    if not isinstance(public_id, str) or not re.fullmatch("[0-9a-f]{16}", public_id):
        raise InputError("A page's id has 16 hexadecimal digits.")
    return int.from_bytes(bytes.fromhex(public_id), signed=True)


def _views(catalogue: Catalogue, runs: Runs, rejudging: Rejudging) -> Blueprint:
    views = Blueprint("views", __name__)
    shell = "".join(render_shell("console.js", connects=True))

    @views.get("/")
    def page() -> str:
        return shell

    @views.get("/api/state")
    def state() -> dict[str, Any]:
        """What is cheap to read, and the overview unless the client has the version `known`."""
        # Read first: once the work is seen to be done, its results are in what follows.
        busy = rejudging.busy
        catalogue.renew_if_due()
        busy = busy or catalogue.busy
        with catalogue.store() as store:
            run, history = runs.state(store), _history.read(store)
            version, overview = catalogue.overview()
            counters = store.counters()
            return {
                "run": run,
                "ending": None if store.fact("files_are_due") else store.fact("ending"),
                "spent": counters.spent,
                "budget": store.fact("budget", 0),
                "kept": counters.kept,
                "history": list(map(asdict, history)),
                "busy": busy,
                "error": runs.error or rejudging.error,
                "formats": list(FILE_NAMES.items()),
                "version": version,
                "overview": None if version == _number("known") else overview,
            }

    @views.get("/api/pages")
    def pages() -> dict[str, Any]:
        return catalogue.listed(request.args, _number("start"), _number("count", MOST_AT_ONCE))

    @views.get("/api/ids")
    def ids_listed() -> list[str]:
        return list(map(public_id, catalogue.ids_listed(request.args.get("list", ""))))

    @views.get("/api/rows")
    def rows() -> list[Any]:
        ids = set(map(_id, request.args.get("ids", "").split()))
        with catalogue.store() as store:
            return list(map(catalogue.row, store.browsing.pages_of(ids)))

    @views.get("/api/page")
    def one_page() -> Response:
        with catalogue.store() as store:
            return jsonify(page_details(store, _id(request.args.get("id")), catalogue.judge(), catalogue.row))

    @views.get("/api/sites")
    def sites() -> list[Any]:
        return catalogue.sites

    @views.get("/api/seeds")
    def seeds() -> list[Any]:
        return catalogue.seeds()

    @views.get("/api/manifest")
    def how_it_was_made() -> dict[str, Any]:
        with catalogue.store() as store:
            return manifest(store)

    @views.get("/api/addresses")
    def addresses() -> list[Any]:
        kind, why = request.args.get("kind", ""), request.args.get("why", "").replace("\0", "")
        with catalogue.store() as store:
            return address_rows(store, kind, why, _number("start"), _number("count", MOST_AT_ONCE))

    return views


def _actions(catalogue: Catalogue, corrections: Corrections) -> Blueprint:
    actions = Blueprint("actions", __name__)

    def after_a_wide_change(message: str) -> dict[str, str]:
        catalogue.forget()
        return {"message": message}

    @actions.post("/api/answer")
    def answer() -> dict[str, Any]:
        ids = set(map(_id, _field("ids", list)))
        message = corrections.answer(ids, _field("keep", bool))
        return {"message": message, "pages": catalogue.reread(ids)}

    @actions.post("/api/undo")
    def undo() -> dict[str, Any]:
        message, ids = corrections.undo(_field("number", int))
        return {"message": message, "pages": catalogue.reread(ids)} if ids else after_a_wide_change(message)

    @actions.post("/api/block")
    def block() -> dict[str, str]:
        return after_a_wide_change(corrections.block(_field("site", str), _field("remove", bool)))

    @actions.post("/api/unblock")
    def unblock() -> dict[str, str]:
        return after_a_wide_change(corrections.unblock(_field("site", str)))

    @actions.post("/api/seeds")
    def add_seeds() -> dict[str, str]:
        return after_a_wide_change(corrections.add_seeds(_field("seeds", str)))

    @actions.post("/api/keywords")
    def set_keywords() -> dict[str, str]:
        topic, shown, text = (_field(name, str) for name in ("topic", "shown", "keywords"))
        return after_a_wide_change(corrections.set_keywords(topic, shown, text))

    @actions.post("/api/stop")
    def stop() -> dict[str, str]:
        return {"message": corrections.stop()}

    @actions.post("/api/go-on")
    def go_on() -> dict[str, str]:
        if not 1 <= (budget := _field("budget", int)) <= _LARGEST_NUMBER:
            raise InputError(f"Give a budget from 1 to {_LARGEST_NUMBER:,} pages.")
        return {"message": corrections.go_on(budget)}

    @actions.post("/api/export")
    def export() -> Response:
        format_name = _field("format", str)
        ids = list(map(_id, _field("ids", list))) or catalogue.ids_listed(_field("list", str))
        file, count = exported(catalogue.folder, format_name, set(ids))
        response = send_file(
            file, "application/octet-stream", as_attachment=True, download_name=FILE_NAMES[format_name]
        )
        response.headers["X-Pages"] = str(count)
        return response

    return actions

"""The console's addresses, and who may ask them."""

import errno
import hmac
import logging
import re
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, abort, jsonify, request, send_file
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from focused.collection.addresses import address_rows, seed_rows
from focused.collection.export import export
from focused.collection.manifest import manifest
from focused.collection.outputs import render_shell
from focused.collection.selection import Selection
from focused.console import _history
from focused.console._catalogue import Catalogue
from focused.console._corrections import MOST_AT_ONCE, Corrections
from focused.console._reading import page_details
from focused.console._rejudging import Rejudging
from focused.console._runs import Runs
from focused.errors import FocusedError, InputError
from focused.escaping import without_passwords
from focused.store import open_crawl, public_id

Routes = dict[str, Callable[[], Any]]

DOWNLOADS = {name: f"pages.{name}" for name in ("jsonl", "csv", "parquet", "xml", "wacz")}
DOWNLOADS |= {"warc": "pages.warc.gz", "markdown": "markdown.zip", "chunks": "chunks.jsonl"}
DOWNLOADS |= {"seeds": "seeds.txt", "links": "links.csv"}
_HEADERS = {
    "Cache-Control": "no-store",
    # The page's own policy is in its markup, where this directive has no effect.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def serve(folder: Path, port: int) -> None:
    """Until Ctrl-C. Judging that is cut short then is taken up by the next console or run."""
    # Each part that may be slow has its own connection to the store, so that none waits for another.
    stores = views, renewals, judging, correcting = [open_crawl(folder) for _ in range(4)]
    catalogue, runs, token = Catalogue(views, renewals), Runs(folder), secrets.token_urlsafe(24)
    rejudging = Rejudging(judging, catalogue)
    app = _app(token, catalogue, Corrections(correcting, catalogue, runs), runs, rejudging)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request waits for a thread.
    try:
        server: Any = create_server(app, host="127.0.0.1", port=port, threads=6, max_request_body_size=2_000_000)
    except OSError as error:
        reason = "another program uses it" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"Can't listen on port {port}: {reason}. Give another --port, or none.") from error
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A request gives up the interpreter's lock for each row that it reads, and must not then wait long for it.
    sys.setswitchinterval(0.0005)
    print(f"The console is at http://127.0.0.1:{server.effective_port}/{token}/\nCtrl-C closes it.", flush=True)
    rejudging.start()
    server.run()
    if not (rejudging.busy or catalogue.busy):
        for store in stores:
            store.close()


def _app(token: str, catalogue: Catalogue, corrections: Corrections, runs: Runs, rejudging: Rejudging) -> Flask:
    """Every path starts with the token. A cookie would also go to whatever else listens on this machine."""
    store, shell = catalogue.store, "".join(render_shell("console.js", connects=True))
    views: Routes = {
        "pages": lambda: catalogue.listed(request.args, *_span()),
        "ids": lambda: list(map(public_id, catalogue.ids_listed(_query("list")))),
        "rows": lambda: list(map(catalogue.row, store.browsing.pages_of(set(map(_id, _query("ids").split()))))),
        "page": lambda: page_details(store, _id(_query("id")), catalogue.judge(), catalogue.row),
        "sites": lambda: catalogue.sites,
        "seeds": lambda: list(seed_rows(store)),
        "manifest": lambda: manifest(store),
        "addresses": lambda: address_rows(store, _query("kind"), _query("why"), *_span()),
    }
    actions: Routes = {
        "answer": lambda: corrections.answer(_ids(), _field("keep", bool)),
        "undo": lambda: corrections.undo(_field("number", int)),
        "block": lambda: corrections.block(_field("site"), _field("remove", bool)),
        "unblock": lambda: corrections.unblock(_field("site")),
        "seeds": lambda: corrections.add_seeds(_field("seeds")),
        "keywords": lambda: corrections.set_keywords(_field("topic"), _field("shown"), _field("keywords")),
        "stop": corrections.stop,
        "go-on": lambda: corrections.go_on(_field("budget", int)),
    }
    one_at_a_time = threading.Lock()

    def action(act: Callable[[], Any]) -> Any:
        with one_at_a_time:
            reply = act()
        if request.endpoint not in ("stop", "go-on"):
            rejudging.woken.set()
        return reply

    def view(read: Callable[[], Any]) -> Response:
        with catalogue.lock:
            return jsonify(read())

    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(partial(_check_request, token))
    app.after_request(_with_headers)
    for error_type in (HTTPException, FocusedError, OSError):
        app.register_error_handler(error_type, _refusal)
    app.add_url_rule(f"/{token}/", "shell", lambda: shell)
    app.add_url_rule(f"/{token}/api/state", "state", partial(_state, catalogue, runs, rejudging))
    app.add_url_rule(f"/{token}/api/export", "export", partial(_download, catalogue), methods=["POST"])
    for name, read in views.items():
        app.add_url_rule(f"/{token}/api/{name}", f"view {name}", partial(view, read))
    for name, act in actions.items():
        app.add_url_rule(f"/{token}/api/{name}", name, partial(action, act), methods=["POST"])
    return app


def _state(catalogue: Catalogue, runs: Runs, rejudging: Rejudging) -> dict[str, Any]:
    """What is cheap to read, and the overview unless the client has the version `known`."""
    # Read first: once the work is seen to be done, its results are in what follows.
    busy, store = rejudging.busy, catalogue.store
    catalogue.renew_if_due()
    busy = busy or catalogue.busy
    with catalogue.lock:
        run, counters = runs.state(store), store.counters()
        return {
            "run": run,
            "ending": None if store.fact("files_are_due") else store.fact("ending"),
            "spent": counters.spent,
            "budget": store.fact("budget", 0),
            "kept": counters.kept,
            "history": _history.read(store),
            "busy": busy,
            "error": runs.error or rejudging.error,
            "formats": list(DOWNLOADS.items()),
            "version": catalogue.version,
            "overview": None if str(catalogue.version) == _query("known") else catalogue.overview,
        }


def _download(catalogue: Catalogue) -> Response:
    """The kept pages among those ticked, or else listed. The file is gone from the disk once it is sent."""
    folder, format_name, ids = catalogue.store.folder, _field("format"), _ids() or catalogue.ids_listed(_field("list"))
    if format_name not in DOWNLOADS:
        raise InputError(f"There is no such format. Choose one of: {', '.join(DOWNLOADS)}.")
    # An export may take minutes, so it has a connection of its own.
    with open_crawl(folder) as store, TemporaryDirectory(prefix="focused-", ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, DOWNLOADS[format_name])
        written = path.with_suffix("") if path.suffix == ".zip" else path
        if not (count := export(Selection(store, ids=ids), format_name, written).counts.total()):
            raise InputError("An export holds kept pages, and the selection has none.")
        if written != path:
            shutil.make_archive(str(written), "zip", written)
        response = send_file(path.open("rb"), "application/octet-stream", as_attachment=True, download_name=path.name)
    response.headers["X-Pages"] = str(count)
    return response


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


def _query(name: str) -> str:
    return request.args.get(name, "").replace("\0", "")


def _span() -> tuple[int, int]:
    start, count = (max(0, request.args.get(name, 0, type=int)) for name in ("start", "count"))
    return min(start, 10**9), min(count, MOST_AT_ONCE)


def _field(name: str, kind: type = str) -> Any:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) is not kind:
        raise InputError(f"The request needs `{name}`, of the type {kind.__name__}.")
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"`{name}` has characters that are not text.")
    return value


def _ids() -> set[int]:
    return set(map(_id, _field("ids", list)))


def _id(shown: object) -> int:
    if not isinstance(shown, str) or not re.fullmatch("[0-9a-f]{16}", shown):
        raise InputError("A page's id has 16 hexadecimal digits.")
    return int.from_bytes(bytes.fromhex(shown), signed=True)

"""From FOCUSED_STORE to a PostgreSQL connection that a crawl can use."""

import re
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from focused.errors import InputError
from focused.store._database import Row

SECONDS_OF_AN_IDLE_TRANSACTION = 30
_DEFAULTS = {
    "application_name": "focused",
    "connect_timeout": "10",
    # A server that vanishes without a word is noticed in a minute. The system's defaults take a quarter of an hour.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
_SESSION = {
    "statement_timeout": "0",
    "lock_timeout": "1s",
    "idle_in_transaction_session_timeout": f"{SECONDS_OF_AN_IDLE_TRANSACTION}s",
    "default_transaction_isolation": "read committed",
    # Every query has an index, and a young crawl's statistics are too far behind to show it.
    **dict.fromkeys(("enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin", "jit"), "off"),
    "max_parallel_workers_per_gather": "0",
    "plan_cache_mode": "force_generic_plan",
}


def _options(address: str) -> dict[str, Any]:
    try:
        options = conninfo_to_dict(address)
    except psycopg.Error:
        options = {}
    # libpq quotes what it can't parse or find, and after a stray @ or / that is a piece of the password.
    places = "".join(str(options.get(name, "")) for name in ("host", "port", "dbname"))
    if not options or "@" in places or "password=" in str(options.get("user")):
        raise InputError(
            "FOCUSED_STORE is not an address of the form postgresql://user:password@host:port/database. "
            "Percent-encode any @, / or % in the password, or give it in PGPASSWORD."
        )
    return options


def without_password(address: str) -> str:
    """Written anew from what libpq reads, so that no spelling of a password gets through."""
    options = {name: str(value) for name, value in _options(address).items() if "password" not in name}
    user = f"{quote(options.pop('user'), safe='')}@" if "user" in options else ""
    place = options.pop("host") if re.fullmatch(r"[\w.-]+", options.get("host", "")) else ""
    place += f":{options.pop('port')}" if place and "port" in options else ""
    database = quote(options.pop("dbname", ""), safe="")
    return f"postgresql://{user}{place}/{database}?{urlencode(options, quote_via=quote)}".removesuffix("?")


def connect(address: str, schema: str) -> psycopg.Connection[Row]:
    options: dict[str, Any] = _DEFAULTS | _options(address) | {"client_encoding": "UTF8"}
    connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
    try:
        _refuse_a_misfit(connection, options, without_password(address))
        settings = (_SESSION | {"search_path": schema}).items()
        connection.execute(sql.SQL("; ").join(sql.SQL("SET {} = {}").format(sql.Identifier(a), b) for a, b in settings))
    except BaseException:
        connection.close()
        raise
    connection.prepare_threshold, connection.prepared_max = 1, 300
    # Otherwise an integer's type would follow its size, and each statement be prepared in many forms.
    connection.adapters.register_dumper(int, Int8BinaryDumper)
    return connection


def _refuse_a_misfit(connection: psycopg.Connection[Row], options: dict[str, Any], shown: str) -> None:
    def backend(of: psycopg.Connection[Row]) -> int:
        return int(of.execute("SELECT pg_backend_pid()").fetchall()[0][0])

    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise InputError(
            f"The database {shown} has the encoding {encoding}, and pages need UTF-8. Make one with "
            "`createdb --encoding=UTF8 --template=template0`."
        )
    # Only behind a pooler does the process that answers differ from the one that was announced.
    if (first := backend(connection)) != connection.info.backend_pid:
        with psycopg.connect(autocommit=True, **options) as other:
            if backend(connection) != first or backend(other) == first:
                raise InputError(
                    f"{shown} is a connection pooler in transaction mode, and a worker needs a session of its own. "
                    "Use the pooler's session mode, or connect to PostgreSQL directly."
                )

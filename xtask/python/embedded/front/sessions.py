"""HTTP sessions on top of connections, which old engines have only one of.

A connection is handed back with the settings it started with, so nothing outlives its request
unless a session ran `SET` or `USE`.
"""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from front.engine import Connection, Engine, QueryError, Result, quote
from front.statement import LEADING_COMMENTS

CHANGES_SESSION = re.compile(LEADING_COMMENTS + rb"(SET|USE)\b", re.IGNORECASE | re.DOTALL)
DEFAULT_DATABASE = "default"

Settings = dict[str, str]


@dataclass
class Session:
    connection: Connection
    settings: Settings = field(default_factory=dict)
    database: str = DEFAULT_DATABASE
    expires_at: float = float("inf")


class Sessions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._named: dict[str, Session] = {}
        self._idle = [engine.connect()]
        self._initial = _changed_settings(self._idle[0])

    @contextmanager
    def session(self, name: str | None, timeout_seconds: float) -> Iterator[Session]:
        """The named session, or one that ends with the request."""
        self._close_expired()
        with self._lock:
            session = self._named.get(name) if name else None
            if session is None:
                reuse = self._idle and not name
                session = Session(self._idle.pop() if reuse else self._engine.connect())
            if name:
                self._named[name] = session
            session.expires_at = float("inf")
        try:
            yield session
        finally:
            with self._lock:
                session.expires_at = time.monotonic() + timeout_seconds
                if not name:
                    self._idle.append(session.connection)

    def run(
        self,
        session: Session,
        sql: bytes,
        output_format: str = "TabSeparated",
        database: str | None = None,
        request_settings: Settings | None = None,
    ) -> Result:
        connection = session.connection
        request_settings = request_settings or {}
        with connection.lock:
            applied = session.settings | request_settings
            try:
                _use(connection, database or session.database)
                _set(connection, {name: quote(value) for name, value in applied.items()})
                result = connection.query(sql, output_format)
                if CHANGES_SESSION.match(sql):
                    applied |= self._remember(session, request_settings)
                return result
            finally:
                self._restore(connection, applied)

    def _remember(self, session: Session, request_settings: Settings) -> Settings:
        connection = session.connection
        session.settings = {
            name: value
            for name, value in _changed_settings(connection).items()
            if value != self._initial.get(name) and name not in request_settings
        } | {name: value for name, value in session.settings.items() if name in request_settings}
        database = connection.text("SELECT currentDatabase()")
        if database != connection.database:
            session.database = connection.database = database
        return session.settings

    def _restore(self, connection: Connection, applied: Settings) -> None:
        values = {
            name: quote(self._initial[name]) if name in self._initial else "DEFAULT"
            for name in applied
            if not name.startswith("param_")
        }
        try:
            _set(connection, values)
        except QueryError:
            # `readonly` forbids its own undoing, and an unknown setting fails the whole SET.
            self._restore_what_changed(connection, values)

    @staticmethod
    def _restore_what_changed(connection: Connection, values: Settings) -> None:
        still_changed = _changed_settings(connection)
        try:
            _set(connection, {name: values[name] for name in values if name in still_changed})
        except QueryError:
            connection.reopen()

    def _close_expired(self) -> None:
        with self._lock:
            now = time.monotonic()
            names = [name for name, session in self._named.items() if session.expires_at < now]
            expired = [self._named.pop(name) for name in names]
        for session in expired:
            self._engine.disconnect(session.connection)


def _use(connection: Connection, database: str) -> None:
    if connection.database != database:
        connection.query("USE " + quote(database, "`"))
        connection.database = database


def _set(connection: Connection, values: Settings) -> None:
    if values:
        pairs = (f"{quote(name, '`')} = {value}" for name, value in values.items())
        connection.query("SET " + ", ".join(pairs))


def _changed_settings(connection: Connection) -> Settings:
    sql = "SELECT name, value FROM system.settings WHERE changed"
    rows = connection.query(sql, "JSONCompactEachRow").body.splitlines()
    return dict(json.loads(row) for row in rows)

"""chDB, with the differences between its versions hidden."""

import contextlib
import ctypes
import functools
import importlib.machinery
import importlib.util
import os
import re
import threading
import time
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from server_config import ServerConfig

ACCESS_DENIED = "497"
FIRST_VERSION_WITH_SEVERAL_CONNECTIONS = (26, 3)


class QueryError(Exception):
    """A failure, worded as ClickHouse words it."""

    @property
    def code(self) -> str:
        found = re.search(r"Code: (\d+)", str(self))
        return found[1] if found else "1002"


@dataclass(frozen=True)
class Result:
    body: bytes
    rows_read: int
    bytes_read: int


def quote(text: str, mark: str = "'") -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


class Connection:
    """Serves one request at a time: hold `lock` while using it."""

    def __init__(self, library: ModuleType, address: str) -> None:
        self._library = library
        self._address = address
        self._raw: Any = library.connect(address)
        self.lock = threading.RLock()
        self.database: str | None = None

    def query(self, sql: bytes | str, output_format: str = "TabSeparated") -> Result:
        try:
            result = self._raw.query(sql, output_format)
        except (RuntimeError, UnicodeDecodeError) as error:
            # Up to 26.3, what a failed query left in the output buffer spoils the next result.
            with contextlib.suppress(RuntimeError):
                self._raw.query("SELECT 1", "TabSeparated")
            # chDB fails to decode its own message when that quotes binary data.
            if isinstance(error, UnicodeDecodeError):
                raise QueryError(error.object.decode(errors="backslashreplace")) from error
            raise QueryError(str(error)) from error
        return Result(result.bytes(), result.rows_read(), result.bytes_read())

    def text(self, sql: str) -> str:
        return self.query(sql, "TabSeparatedRaw").body.decode().removesuffix("\n")

    @functools.cached_property
    def version(self) -> tuple[int, ...]:
        with self.lock:
            return tuple(int(part) for part in self.text("SELECT version()").split("."))

    def reopen(self) -> None:
        # 24.8 fails to load a stored `default` unless its own database has another name.
        own_database = "&database=_local" if self.version[:2] == (24, 8) else ""
        self.close()
        self._raw = self._library.connect(self._address + own_database)
        self.database = None
        self.start_catalog_tasks()

    def start_catalog_tasks(self) -> None:
        """chDB's 24.8 never starts the task that removes dropped tables, as a server does.

        `DROP TABLE SYNC` and every refresh of a materialized view wait for that task.
        """
        if self.version[:2] != (24, 8):
            return
        engine = ctypes.CDLL(self._library.__file__)
        # A build that hides these symbols still serves every other query.
        with contextlib.suppress(AttributeError):
            instance = engine["_ZN2DB15DatabaseCatalog8instanceEv"]
            instance.restype = ctypes.c_void_p
            catalog = ctypes.c_void_p(instance())
            engine["_ZN2DB15DatabaseCatalog21createBackgroundTasksEv"](catalog)
            engine["_ZN2DB15DatabaseCatalog22startupBackgroundTasksEv"](catalog)

    def close(self) -> None:
        self._raw.close()


class Engine:
    def __init__(self, config: ServerConfig) -> None:
        # 25.8 and 26.3 start the task that removes dropped tables only if `metadata` exists.
        for directory in (config.data_dir / "metadata", config.tmp_dir, config.user_files_dir):
            directory.mkdir(parents=True, exist_ok=True)
        # In process, the engine takes its zone from TZ and resolves file() against the
        # working directory.
        if config.timezone:
            os.environ["TZ"] = config.timezone
            time.tzset()
        self._library = _load_library()
        os.chdir(config.user_files_dir)
        self._address = f"{config.data_dir}?config-file={config.file}&log-level={config.log_level}"
        # The engine stops with its last connection, so this one stays open.
        self._first = Connection(self._library, self._address)
        self._first.start_catalog_tasks()
        self._make_default_database_atomic()
        self.timezone = self._first.text("SELECT timezone()")

    def _make_default_database_atomic(self) -> None:
        """As a server's is. chDB's own cannot hold a refreshable view, nor on 24.8 a rename."""
        if self._first.text("SHOW TABLES FROM default"):
            return
        # The first time this only checks the grant, which a config may have taken away.
        create = "CREATE DATABASE IF NOT EXISTS default"
        try:
            for sql in (create, "USE system", "DROP DATABASE default", create):
                self._first.query(sql)
        except QueryError as error:
            if error.code != ACCESS_DENIED:
                raise

    def connect(self) -> Connection:
        if self._first.version < FIRST_VERSION_WITH_SEVERAL_CONNECTIONS:
            return self._first
        return Connection(self._library, self._address)

    def disconnect(self, connection: Connection) -> None:
        if connection is not self._first:
            with connection.lock:
                connection.close()


def _load_library() -> ModuleType:
    """Loads chDB's extension alone: its package imports pandas and pyarrow, unused here."""
    package = importlib.util.find_spec("chdb")
    locations = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec("_chdb", locations or [])
    if spec is None or spec.loader is None:
        raise SystemExit("chDB is not installed in this Python environment")
    library = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(library)
    return library

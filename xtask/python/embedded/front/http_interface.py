"""ClickHouse's HTTP interface, as far as dbt, clickhouse-connect and curl use it."""

import base64
import hmac
import io
import json
import tempfile
import uuid
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import IO
from urllib.parse import parse_qsl, quote_plus, urlsplit

from server_config import ServerConfig, sha256_hex

from front.engine import Engine, QueryError, Result, quote
from front.parameters import settings
from front.sessions import Session, Sessions
from front.statement import statement

CHUNK_BYTES = 1 << 20
AUTHENTICATION_FAILED = (
    "Code: 516. DB::Exception: Authentication failed: password is incorrect, "
    "or there is no user with such name. (AUTHENTICATION_FAILED)"
)


def serve(config: ServerConfig) -> None:
    Server(config, Engine(config)).serve_forever()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, config: ServerConfig, engine: Engine) -> None:
        self.config = config
        self.engine = engine
        self.sessions = Sessions(engine)
        super().__init__((config.listen_host, config.http_port), Handler)


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        parameters = dict(parse_qsl(url.query, keep_blank_values=True, errors="surrogateescape"))
        is_probe = self.command == "GET" and "query" not in parameters
        if url.path == "/ping" or (url.path == "/" and is_probe):
            self._respond(HTTPStatus.OK, b"Ok.\n")
        elif not self._is_authenticated(parameters):
            self.close_connection = True
            self._fail(HTTPStatus.FORBIDDEN, QueryError(AUTHENTICATION_FAILED))
        else:
            self._answer(parameters)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Silent: a URL can hold a password."""

    def _answer(self, parameters: dict[str, str]) -> None:
        try:
            result = self._run(parameters)
        except QueryError as error:
            self._fail(HTTPStatus.INTERNAL_SERVER_ERROR, error)
            return
        summary = {"read_rows": str(result.rows_read), "read_bytes": str(result.bytes_read)}
        headers = {
            "X-ClickHouse-Summary": json.dumps(summary),
            "X-ClickHouse-Timezone": self.server.engine.timezone,
            "X-ClickHouse-Query-Id": quote_plus(parameters.get("query_id") or str(uuid.uuid4())),
        }
        self._respond(HTTPStatus.OK, result.body, headers)

    def _run(self, parameters: dict[str, str]) -> Result:
        sessions, tmp_dir = self.server.sessions, self.server.config.tmp_dir
        output_format = self.headers.get("X-ClickHouse-Format") or parameters.get("default_format")
        database = self.headers.get("X-ClickHouse-Database") or parameters.get("database")
        query = parameters.get("query", "").encode(errors="surrogateescape")
        timeout = float(parameters.get("session_timeout", 60))
        with (
            tempfile.SpooledTemporaryFile(CHUNK_BYTES, dir=str(tmp_dir)) as body,
            sessions.session(parameters.get("session_id"), timeout) as session,
        ):
            self._receive(body)
            content = self._decompressed(body, session)
            with statement(query, content, tmp_dir, session.connection) as sql:
                return sessions.run(
                    session,
                    sql,
                    output_format or "TabSeparated",
                    database,
                    settings(parameters, sql),
                )

    def _receive(self, body: IO[bytes]) -> None:
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            while size := int(self.rfile.readline().split(b";")[0], 16):
                self._copy(size, body)
                self.rfile.readline()
            self.rfile.readline()
        else:
            self._copy(int(self.headers.get("Content-Length", 0)), body)
        body.seek(0)

    def _copy(self, size: int, body: IO[bytes]) -> None:
        while size > 0:
            chunk = self.rfile.read(min(size, CHUNK_BYTES))
            if not chunk:
                raise ConnectionAbortedError("the request ended before its body did")
            size -= body.write(chunk)

    def _decompressed(self, body: IO[bytes], session: Session) -> IO[bytes]:
        """The engine decompresses: it has every codec that clients use, and Python does not."""
        codec = self.headers.get("Content-Encoding")
        if not codec:
            return body
        with tempfile.NamedTemporaryFile(dir=self.server.config.tmp_dir) as packed:
            packed.write(body.read())
            packed.flush()
            sql = f"SELECT * FROM file({quote(packed.name)}, RawBLOB, 'b String', {quote(codec)})"
            return io.BytesIO(self.server.sessions.run(session, sql.encode(), "RawBLOB").body)

    def _is_authenticated(self, parameters: dict[str, str]) -> bool:
        user = self.headers.get("X-ClickHouse-User") or parameters.get("user") or "default"
        password = self.headers.get("X-ClickHouse-Key") or parameters.get("password", "")
        scheme, _, encoded = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "basic":
            user, _, password = base64.b64decode(encoded).decode(errors="replace").partition(":")
        expected = self.server.config.password_sha256.get(user, "")
        return hmac.compare_digest(sha256_hex(password), expected)

    def _fail(self, status: HTTPStatus, error: QueryError) -> None:
        self._respond(status, f"{error}\n".encode(), {"X-ClickHouse-Exception-Code": error.code})

    def _respond(
        self, status: HTTPStatus, body: bytes, headers: dict[str, str] | None = None
    ) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=UTF-8")
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

"""A request's URL parameters. One that the front does not implement is refused, never dropped."""

import re

from front.engine import QueryError

IMPLEMENTED = {
    "database",
    "default_format",
    "password",
    "query",
    "session_id",
    "session_timeout",
    "user",
    # It comes back in X-ClickHouse-Query-Id. In process, the engine takes no id from outside.
    "query_id",
}
# They allow a server to stream, to compress or to report progress. The front always sends one
# whole, plain answer, which is among the answers that they allow.
PERMISSIONS = {
    "enable_http_compression",
    "http_headers_progress_interval_ms",
    "send_progress_in_http_headers",
    "wait_end_of_query",
}
# Any value but 0 asks for what the front cannot do.
ONLY_OFF = {
    "add_http_cors_header",
    "client_protocol_version",
    "close_session",
    "compress",
    "decompress",
    "http_write_exception_in_output_format",
    "session_check",
    "stacktrace",
}
UNIMPLEMENTED = {"buffer_size", "quota_key", "role"}
# clickhouse-connect asks this to learn which revision of Native it will get, and reads that from
# the answer's bytes. Its older versions would take a refusal for a failure to connect.
REVISION_PROBE = re.compile(rb"\s*SELECT 1 AS check\s+FORMAT Native\s*")


def settings(parameters: dict[str, str], sql: bytes) -> dict[str, str]:
    """The parameters that are settings, of which the engine refuses those it does not know."""
    for name, value in parameters.items():
        if name == "client_protocol_version" and REVISION_PROBE.fullmatch(sql):
            continue
        if name in UNIMPLEMENTED or (name in ONLY_OFF and value != "0"):
            raise QueryError(
                f"Code: 48. DB::Exception: The URL parameter {name} is not implemented by the HTTP "
                "front of embedded engines up to 26.3. Use 26.7 or later, or --engine docker. "
                "(NOT_IMPLEMENTED)"
            )
    others = IMPLEMENTED | PERMISSIONS | ONLY_OFF
    return {name: value for name, value in parameters.items() if name not in others}

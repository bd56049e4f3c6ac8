"""Lets the engine log in to itself, though its user has a password.

`clickhouse local` logs in as `default` with no password before it runs a statement. So that user
gets a second way in: an external authenticator that accepts one login, and refuses all later ones.
That login is over before any port is open.
"""

import socketserver
import threading
from collections.abc import Callable

from overlay import Elements
from server_config import ServerConfig, sha256_hex

USER = "default"
NAME = "first_login"


class FirstLogin(socketserver.TCPServer):
    def __init__(self, on_login: Callable[[], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.on_login: Callable[[], None] | None = on_login
        threading.Thread(target=self.serve_forever, args=[None], daemon=True).start()

    def server_settings(self) -> Elements:
        server: Elements = {
            "uri": f"http://127.0.0.1:{self.server_address[1]}/",
            "connection_timeout_ms": 60_000,
            "receive_timeout_ms": 60_000,
            "max_tries": 1,
        }
        return {"http_authentication_servers": {NAME: server}}

    @staticmethod
    def users(config: ServerConfig) -> Elements:
        methods: list[Elements] = [{"http_authentication": {"server": NAME, "scheme": "basic"}}]
        if digest := config.password_sha256.get(USER):
            # They are tried in order. A client with the password never gets to the authenticator,
            # and the engine must, also when the password is empty.
            methods.insert(digest == sha256_hex(""), {"password_sha256_hex": digest})
        user: Elements = {
            "password": None,
            "password_sha256_hex": None,
            "auth_methods": {f"method_{index}": method for index, method in enumerate(methods)},
        }
        return {"users": {USER: user}}


class _Handler(socketserver.StreamRequestHandler):
    server: FirstLogin
    timeout = 10

    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        on_login, self.server.on_login = self.server.on_login, None
        if on_login:
            on_login()
        status = "200 OK" if on_login else "403 Forbidden"
        self.wfile.write(f"HTTP/1.0 {status}\r\nContent-Length: 0\r\n\r\n".encode())

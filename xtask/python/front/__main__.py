"""`clickhouse server --config-file FILE`, served by ClickHouse's in-process build."""

import argparse
import os
import signal
import threading
from pathlib import Path

from engine import Engine
from http_interface import Server
from server_config import ServerConfig
from sessions import Sessions

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(prog="clickhouse", description=__doc__)
    parser.add_argument("mode", choices=["server"])
    parser.add_argument("--config-file", "--config", "-C", type=Path, required=True)
    config = ServerConfig.read(parser.parse_args().config_file.resolve())

    engine = Engine(config)
    server = Server(config, engine, Sessions(engine))
    stopping = threading.Event()
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: stopping.set())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # Python runs a handler only when the main thread wakes, and any thread may get the signal.
    while not stopping.wait(0.1):
        pass
    # The engine's destructors would wait for queries that are still running.
    os._exit(0)


main()

"""Keeps dbt loaded, and runs one of its commands for each request.

Requests and replies are lines of JSON on stdin and stdout. The first request names the project and
the server. What dbt prints goes to stderr.
"""

import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    # From 1.12, dbt loads the nearest `.env` at or above the current directory, which is ours.
    Path(".env").touch()

    # Importing dbt makes millions of objects that last for good: looking for garbage among them
    # is wasted time.
    gc.disable()
    from session import Session

    gc.freeze()
    gc.enable()

    session = Session(Path.cwd())
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "open" in request:
            reply = asdict(session.open(**request["open"]))
        elif "graph" in request:
            reply = session.graph()
        else:
            reply = asdict(session.run(request["run"]))
        # YAML has dates, which a node's `meta` may hold.
        print(json.dumps(reply, default=str), file=replies, flush=True)


if __name__ == "__main__":
    main()

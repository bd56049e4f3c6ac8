"""Serves TLS on a free port of loopback, which it prints, in front of another port there."""

import asyncio
import contextlib
import ssl
import sys

certificate, key, backend = sys.argv[1:]


async def copy(reader, writer):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


async def relay(reader, writer):
    backend_reader, backend_writer = await asyncio.open_connection("127.0.0.1", int(backend))
    await asyncio.gather(copy(reader, backend_writer), copy(backend_reader, writer))


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())

"""An HTTP server that encodes and compresses a catalog for each request.

It prints its port, and ends with its input.
"""
import asyncio
import email
import gzip
import json
import os
import sys


def catalog() -> bytes:
    items = [{"name": f"item {number}", "price": number / 7} for number in range(50)]
    return gzip.compress(json.dumps(items, indent=1).encode())


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            await reader.readline()
            email.message_from_bytes(await reader.readuntil(b"\r\n\r\n"))
            body = catalog()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            await writer.drain()
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)


asyncio.run(main())

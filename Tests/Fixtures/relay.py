#!/usr/bin/env python3
"""A link between two loopback ports. After SIGUSR1 the open connections carry nothing more, and say nothing of it.

The cut waits for a quiet second. It then meets a held poll and idle connections, but no request in flight, which
would have a deadline of its own.
"""

import asyncio
import signal
import sys
import time

generation = 0
connections = []
last_traffic = 0


def cut():
    global generation
    if time.monotonic() - last_traffic < 1:
        asyncio.get_running_loop().call_later(0.05, cut)
        return
    generation += 1
    print("cut", flush=True)


async def carry(reader, writer, born):
    global last_traffic
    while data := await reader.read(65536):
        last_traffic = time.monotonic()
        if born == generation:
            writer.write(data)
            await writer.drain()
    if born == generation:
        writer.close()


async def accept(reader, writer):
    # asyncio holds a waiting task only weakly.
    connections.append(asyncio.current_task())
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    await asyncio.gather(
        carry(reader, far_writer, generation), carry(far_reader, writer, generation), return_exceptions=True
    )


async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, cut)
    server = await asyncio.start_server(accept, "127.0.0.1", int(sys.argv[1]))
    print("listening", flush=True)
    await server.serve_forever()


asyncio.run(main())

"""Writes a valid, black PNG of 30,000 by 30,000 pixels to the path given."""
import struct
import sys
import zlib

SIDE = 30_000


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


packer = zlib.compressobj(1)
row = bytes(1 + SIDE // 8)
pixels = b"".join(packer.compress(row) for _ in range(SIDE)) + packer.flush()
with open(sys.argv[1], "wb") as file:
    file.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 1, 0, 0, 0, 0)))
    file.write(chunk(b"IDAT", pixels) + chunk(b"IEND", b""))

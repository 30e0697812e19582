"""Prints "ready", and then the time at which a part of the X screen is drawn.

  watch-pixels.py X Y WIDTH HEIGHT change|mark

`change` waits for any change, and `mark` for the blue of an unread mark.
"""
import sys
import time
from ctypes import CDLL, POINTER, c_int, c_ulong, c_void_p, cast, string_at

x11 = CDLL("libX11.so.6")
x11.XOpenDisplay.restype = x11.XGetImage.restype = c_void_p
x11.XDefaultRootWindow.restype = c_ulong
display = c_void_p(x11.XOpenDisplay(None))
root = c_ulong(x11.XDefaultRootWindow(display))
x, y, width, height = map(int, sys.argv[1:5])
ALL_PLANES, Z_PIXMAP, MARK = c_ulong(-1), c_int(2), bytes([0xD8, 0x71, 0x1C])


def pixels():
    image = c_void_p(x11.XGetImage(display, root, x, y, width, height, ALL_PLANES, Z_PIXMAP))
    data = string_at(cast(image, POINTER(c_void_p))[2], width * height * 4)
    x11.XDestroyImage(image)
    return data


before = pixels()
print("ready", flush=True)
while not (MARK in pixels() if sys.argv[5] == "mark" else pixels() != before):
    time.sleep(0.002)
print(time.time())

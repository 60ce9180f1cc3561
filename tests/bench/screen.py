"""Watches an X screen cheaply enough to time what appears on it."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_ulong, c_void_p

LINE_SPACING = 20
ALL_PLANES = 0xFFFFFFFF
Z_PIXMAP = 2
# Enough for a scroll bar or a text cursor, and far less than a row of a table.
SLIGHT_DIFFERENCE = 0.003


class XImage(ctypes.Structure):
    _fields_ = [("size_and_format", c_int * 4), ("data", c_void_p)]


class Screen:
    def __init__(self, display: str, size: tuple[int, int]) -> None:
        self.size = size
        self.xlib = ctypes.CDLL("libX11.so.6")
        self.xlib.XOpenDisplay.restype = c_void_p
        self.xlib.XDefaultRootWindow.restype = c_ulong
        self.xlib.XGetImage.restype = POINTER(XImage)
        self.display = c_void_p(self.xlib.XOpenDisplay(c_char_p(display.encode())))
        self.root = c_ulong(self.xlib.XDefaultRootWindow(self.display))

    def __enter__(self) -> "Screen":
        return self

    def __exit__(self, *failure: object) -> None:
        self.xlib.XCloseDisplay(self.display)

    def glance(self) -> bytes:
        """Some lines of pixels from all over the screen, four bytes to a pixel."""
        width, height = self.size
        lines = []
        for y in range(0, height, LINE_SPACING):
            image = self.xlib.XGetImage(
                self.display, self.root, 0, y, width, 1, c_ulong(ALL_PLANES), Z_PIXMAP
            )
            lines.append(ctypes.string_at(image.contents.data, 4 * width))
            self.xlib.XDestroyImage(image)
        return b"".join(lines)


def look_alike(one: bytes, other: bytes) -> bool:
    pixels = zip(memoryview(one).cast("I"), memoryview(other).cast("I"))
    return sum(a != b for a, b in pixels) <= SLIGHT_DIFFERENCE * len(one) / 4

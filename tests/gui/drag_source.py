"""A window from which the files that are named can be dragged, as from a file manager."""

import sys
from pathlib import Path

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GLib, Gtk  # noqa: E402


def announce_drag(widget, drag):
    def look_for_taker():
        if not drag.get_selected_action():
            return GLib.SOURCE_CONTINUE
        print("welcome", flush=True)
        return GLib.SOURCE_REMOVE

    print("dragging", flush=True)
    GLib.timeout_add(20, look_for_taker)


URIS = [Path(name).as_uri() for name in sys.argv[1:]]
window = Gtk.Window(type=Gtk.WindowType.POPUP)
window.set_default_size(40, 40)
window.move(0, 0)
window.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
window.drag_source_add_uri_targets()
window.connect("drag-data-get", lambda widget, drag, data, *rest: data.set_uris(URIS))
window.connect("map-event", lambda *event: print("ready", flush=True))
window.connect("drag-begin", announce_drag)
window.show()
Gtk.main()

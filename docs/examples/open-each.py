#!/usr/bin/python3
"""Lists what is unread, then opens each new item in place of its banner. Needs PyGObject."""
from gi.repository import Gio, GLib

agent = Gio.DBusProxy.new_for_bus_sync(
    Gio.BusType.SESSION, Gio.DBusProxyFlags.NONE, None,
    "org.ckbell.Agent", "/org/ckbell/Agent", "org.ckbell.Agent", None)


def say(label, item):
    # A title is a stranger's text, so keep its control characters from the terminal.
    print(label, "".join(c for c in item["title"] if c.isprintable()), flush=True)


def on_signal(_proxy, _sender, name, arguments):
    if name == "Item":
        say("Opening:", arguments[0])
        agent.Open("(ss)", arguments[0]["id"], "")


for account in agent.Status()["accounts"]:
    print(account["name"], "is", account["state"])
for item in agent.Items("(bs)", False, ""):
    say("Unread:", item)

agent.connect("g-signal", on_signal)
agent.Attach()  # The agent is in the foreground until this script ends.
GLib.MainLoop().run()

"""Reads and works ckbell's window as a screen reader does.

  atspi.py read              prints each control that is shown, as a line of JSON
  atspi.py press NAME        presses a button
  atspi.py fill NAME TEXT    replaces an entry's text

The last two exit 1 while there is no such control.
"""
import json
import sys
import warnings

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib

warnings.simplefilter("ignore", DeprecationWarning)
State = Atspi.StateType


def children(node):
    return [node.get_child_at_index(index) for index in range(node.get_child_count())] if node else []


def walk(node):
    try:
        states = node.get_state_set()
        if not states.contains(State.VISIBLE):
            return
        yield node, states
        # A row's own name says all that the tests need.
        if node.get_role_name() == "list item" and node.get_parent().get_name() == "Items":
            return
        for child in children(node):
            yield from walk(child)
    except (GLib.Error, AttributeError):
        return  # It went away meanwhile.


def is_called(node, name):
    """A dialog's button says its label twice, once with the mark of its access key."""
    return node.get_name().replace("_", "") in (name, f"{name} {name}")


def controls(only_in_front):
    for application in children(Atspi.get_desktop(0)):
        for window in reversed(children(application)):
            yield from walk(window)
            if only_in_front:
                break


def describe(node, states):
    line = {"role": node.get_role_name(), "name": node.get_name()}
    if line["role"] == "list item":
        line["description"] = node.get_description()
    if node.get_text_iface():
        line["text"] = Atspi.Text.get_text(node, 0, min(Atspi.Text.get_character_count(node), 500))
    if line["role"] in ("check box", "combo box", "list item", "label", "text"):
        box = node.get_extents(Atspi.CoordType.WINDOW)
        line["x"], line["y"] = box.x + box.width // 2, box.y + box.height // 2
        line["width"], line["height"] = box.width, box.height
    line["focused"] = states.contains(State.FOCUSED) or any(
        child.get_state_set().contains(State.FOCUSED) for child in children(node) if line["role"] in ("text", "entry"))
    line["sensitive"] = states.contains(State.SENSITIVE)
    line["selected"] = states.contains(State.SELECTED) or states.contains(State.CHECKED)
    return line


def main(verb, name=None, text=None):
    for node, states in controls(only_in_front=verb != "read"):
        if verb == "read":
            try:
                print(json.dumps(describe(node, states)))
            except GLib.Error:
                continue
        elif not is_called(node, name):
            continue
        elif verb == "press" and node.get_role_name() in ("push button", "button"):
            if states.contains(State.SENSITIVE) and node.do_action(0):
                return 0
        elif verb == "fill" and node.get_editable_text_iface():
            if node.set_text_contents(text):
                return 0
    return 0 if verb == "read" else 1


sys.exit(main(*sys.argv[1:]))

"""Compiles a right-to-left catalogue, in which each Latin letter outside a placeholder is a Hebrew one.

  pseudo-translate.py TEMPLATE CATALOGUE
"""
import re
import subprocess
import sys

template, catalogue = sys.argv[1:]
english = subprocess.check_output(["msgen", "--no-wrap", template], text=True)
english = english.replace("nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=n != 1;")


def hebrew(match):
    return match[0] if match[0].startswith("{") else chr(0x5D0 + ord(match[0].lower()) - ord("a"))


lines = [
    re.sub(r'(?<= ").*', lambda text: re.sub(r"\{.*?\}|[A-Za-z]", hebrew, text[0]), line, count=1)
    if line.startswith("msgstr") else line
    for line in english.splitlines()
]
subprocess.run(["msgfmt", "--use-fuzzy", "-o", catalogue, "-"], input="\n".join(lines), text=True, check=True)

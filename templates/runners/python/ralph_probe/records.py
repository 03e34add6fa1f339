"""Writes the lines that lib/workspace/test_results/records.rs reads."""

import os
from json import dumps
from os.path import dirname, relpath

MAX_TEXT = 4000
# The folder of all of Ralph's scripts.
SCRIPTS = dirname(dirname(dirname(__file__)))


def claim():
    """Returns the records for a runner that starts, or None if a test has started it."""
    try:
        return Records(os.environ["RALPH_PROBE"])
    except (KeyError, OSError):
        return None


class Records:
    were_claimed = False

    def __init__(self, probe):
        with open(os.path.join(probe, "root"), "rb") as root:
            self.root = os.fsdecode(root.read())
        self.goes_on = os.path.exists(os.path.join(probe, "goes-on"))
        self.process = os.getpid()
        # It is opened now, since a test may put a mock in the place of `open`.
        self.file = open(os.path.join(probe, "records"), "ab", buffering=0)
        self.hidden = hide()
        Records.were_claimed = True

    def release(self):
        """Lets the next runner of this program be recorded."""
        self.file.close()
        os.environ.update(self.hidden)

    def relative(self, path):
        return relpath(path, self.root)

    def write(self, event, name="", cause="", text=""):
        if len(text) > MAX_TEXT:
            text = text[: MAX_TEXT // 2] + "\n" + text[-MAX_TEXT // 2 :]
        record = {
            "process": self.process,
            "event": event,
            "name": name[:MAX_TEXT],
            "cause": cause[:MAX_TEXT],
            "text": text,
        }
        try:
            self.file.write((dumps(record, ensure_ascii=False) + "\n").encode("utf-8", "replace"))
        except Exception:
            pass  # A full disk must not fail a test.


def hide():
    """Gives the environment back as the user had it. Returns the values that it replaced."""
    hidden = {}

    def replace(variable, value):
        if os.environ.get(variable, "") == value:
            return
        hidden[variable] = os.environ.pop(variable)
        if value:
            os.environ[variable] = value

    replace("RALPH_PROBE", "")
    for variable in ("PATH", "PYTHONPATH"):
        entries = os.environ.get(variable, "").split(":")
        replace(variable, ":".join(entry for entry in entries if not entry.startswith(SCRIPTS)))
    preload = '--require "%s/node_modules/preload.cjs"' % SCRIPTS
    replace("NODE_OPTIONS", os.environ.get("NODE_OPTIONS", "").replace(preload, "").strip())
    return hidden

"""Adds recording to pytest and unittest, if and when a program imports them."""

import atexit
import sys

# The module of a runner, and the one here whose `adapt` is called with it.
ADAPTERS = {"_pytest.config": "for_pytest", "unittest.runner": "for_unittest"}


def watch():
    sys.meta_path.insert(0, Watcher())
    atexit.register(note_crash)


def adapter(name):
    return __import__(__name__ + "." + name, fromlist=["adapt"])


class Watcher:
    """Finds a runner's module as Python would, and adapts it once it is loaded."""

    def find_spec(self, name, path=None, target=None):
        if name not in ADAPTERS:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path, target)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        load = spec.loader.exec_module

        def load_and_adapt(module):
            load(module)
            try:
                adapter(ADAPTERS[name]).adapt(module)
            except Exception:
                pass  # A runner of an unknown make runs as it is.

        spec.loader.exec_module = load_and_adapt
        return spec

    def invalidate_caches(self):
        pass


def note_crash():
    """A file of unittest's may crash on its imports, before any runner has started."""
    if hasattr(sys, "last_traceback"):
        try:
            adapter("for_unittest").note_crash(sys.last_type, sys.last_value, sys.last_traceback)
        except Exception:
            pass

"""The body of sitecustomize.py. It watches for a test runner, and then steps aside."""

import os
import sys

FOLDER = os.path.dirname(__file__)


def watch():
    from importlib.machinery import FileFinder, SourceFileLoader

    class UnmeasuredLoader(SourceFileLoader):
        """Keeps Ralph's modules out of the project's coverage."""

        def get_code(self, name):
            return compile(self.get_data(self.path), "<ralph>", "exec")

    for folder in (FOLDER, os.path.join(FOLDER, "ralph_probe")):
        sys.path_importer_cache[folder] = FileFinder(folder, (UnmeasuredLoader, [".py"]))
    import ralph_probe

    ralph_probe.watch()


def unset_pythonpath():
    """Undoes what a shim did, since this program may start one that has a default for it."""
    is_the_projects = os.path.exists(os.environ["RALPH_PROBE"] + "/project-sets-PYTHONPATH")
    if is_the_projects and os.environ.get("PYTHONPATH") == FOLDER:
        del os.environ["PYTHONPATH"]


def step_aside():
    """Takes this folder off the path, and imports the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    this_module = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", this_module)


if sys.version_info >= (3, 6) and "RALPH_PROBE" in os.environ:
    watch()
    unset_pythonpath()
step_aside()

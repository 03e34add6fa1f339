"""Python imports this as it starts. It watches for a test runner, and then steps aside."""

import os
import sys


def _step_aside():
    """Takes this folder off the path, and imports the `sitecustomize` that this one hides."""
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    this_module = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", this_module)


if sys.version_info >= (3, 6) and "RALPH_PROBE" in os.environ:
    import ralph_probe

    ralph_probe.watch()
_step_aside()

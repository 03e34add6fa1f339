"""Python imports this as it starts. Coverage tools pass over code whose file is like `<ralph>`."""

with open(__file__.rpartition("/")[0] + "/start.py", "rb") as _script:  # pragma: no cover
    exec(compile(_script.read(), "<ralph>", "exec"))

from recording import build, either_way, start  # noqa: F401

from hangs import till  # noqa: F401
from namespace import namespace  # noqa: F401
from recording import build, either_way, start  # noqa: F401

from namespace import namespace  # noqa: F401
from recording import build, start  # noqa: F401

# The compiled half is private. Its typed face is the modules beside this file.
from typing import Any

VERSION: str

def __getattr__(name: str) -> Any: ...

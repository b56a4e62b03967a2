"""How the classes that wrap a native object pickle and copy."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn


class Plain:
    """Plain data, which pickles and copies as a call that makes it again."""

    _native: Any
    _remake: Callable[[], Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()


class Live:
    """Something at work in this process, which says what to pickle in its place."""

    _native: Any
    _instead: ClassVar[str]

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"this {type(self).__name__} does not pickle: {self._instead}")

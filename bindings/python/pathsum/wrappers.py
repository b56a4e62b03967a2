"""How the classes that wrap a native object pickle, copy and refuse assignment."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn


class ReadOnly:
    """Refuses `controller.samples = 64` and the like, which the native object would never see.

    The package sets each annotated attribute once. A user's subclass keeps what it likes.
    """

    #: The advice for an attribute that has no setter.
    _remedy: ClassVar[str] = "make a new one"

    def __setattr__(self, name: str, value: object) -> None:
        kind = type(self)
        if not name.startswith("_") and kind.__module__.partition(".")[0] == __package__:
            is_declared = any(name in inspect.get_annotations(base) for base in kind.__mro__)
            if name in vars(self) or not is_declared:
                setter = "set_bounds" if name in ("low", "high") else f"set_{name}"
                remedy = f"call {setter}" if hasattr(kind, setter) else self._remedy
                raise AttributeError(f"{kind.__name__}.{name} cannot be assigned; {remedy}")
        super().__setattr__(name, value)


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

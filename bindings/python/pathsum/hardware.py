"""What there is to run on."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a driver that imitates one."""

    name: str
    interface: str
    is_software: bool


def adapters() -> list[Adapter]:
    """All adapters, best first. A sampler's or a controller's `adapter` is a place in this list."""
    return [Adapter(**fields) for fields in _native.adapters()]

"""The exceptions. A call that raises one changes no setting or plan."""


class PathsumError(Exception):
    """The base of all the others."""


class InvalidError(PathsumError, ValueError):
    """A setting, an argument or a model is unusable, or past a limit."""


class TraceError(PathsumError, TypeError):
    """A model's function did something with a traced value that cannot be recorded."""


class FileError(PathsumError, OSError):
    """A file is missing, damaged or cannot be written."""


class NumericalError(PathsumError, ArithmeticError):
    """No path survived, a result is not finite, or an iteration did not settle."""


class GpuError(PathsumError, RuntimeError):
    """The GPU is absent, gone or failing. `set_backend` moves on with all settings."""


class NanConstantError(TraceError, InvalidError):
    """A model's function computed with a constant that is NaN, which is seldom meant."""

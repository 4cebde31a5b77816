"""A class for each of the library's error codes. Each is also the built-in error that fits it."""


class Error(Exception):
    """A refusal. The call has written nothing."""


class InvalidArgumentError(Error, ValueError):
    """A value that means nothing here."""


class DTypeError(Error, TypeError):
    """No common dtype, a dtype that the op lacks, or a forbidden cast."""


class ShapeError(Error, ValueError):
    """Shapes that do not match, or that no tensor can have."""


class OutOfRangeError(Error, IndexError, ValueError):
    """A dimension or an index out of range."""


class ScalarOverflowError(Error, OverflowError, ValueError):
    """A scalar that does not fit its dtype."""


class DivisionByZeroError(Error, ZeroDivisionError, ValueError):
    """An integer divisor of 0."""


class OverlapError(Error, ValueError):
    """An output that overlaps itself or another output."""


class ReadOnlyError(Error, ValueError):
    """A write to read-only memory."""


class DeviceError(Error, ValueError):
    """A device or an instruction set that is not available."""


class OutOfMemoryError(Error, MemoryError):
    """The allocator gave no memory."""


class FileError(Error, OSError):
    """A file that cannot be read or written."""


class FormatError(Error, ValueError):
    """Damaged or unsupported contents."""


class UnknownOpError(Error, ValueError):
    """No op has that name."""


class SignatureError(Error, TypeError):
    """Arguments that fit none of an op's schemas."""


# In the order of ErrorCode, which starts at 1.
_BY_CODE = (Error, *Error.__subclasses__())

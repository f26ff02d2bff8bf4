"""The failures that a user can fix. A message gives the place, the value and the fix."""


class PcaError(Exception):
    """Bad data, or a failure to read or write."""

    exit_status = 1


class UsageError(PcaError):
    """Options that can't be right, whatever the data holds."""

    exit_status = 2


class EncodingError(PcaError):
    """Bytes that are not text in the encoding that was tried. The fix names --encoding."""


class PcaWarning(UserWarning):
    """What the command would print as a warning, for Python callers."""

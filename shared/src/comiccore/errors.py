"""The one error that commands show as a single line."""


class InputError(ValueError):
    """Something that the user can mend. The message is one line that names the file or value, and the cause."""

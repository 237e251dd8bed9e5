"""Errors whose message is one line that names the cause and the way out."""


class StreamNBError(Exception):
    """The base of every error that streamnb raises on purpose."""


class SettingsError(StreamNBError, ValueError):
    """A setting or option is wrong. The command line exits with status 2."""


class InputError(StreamNBError, ValueError):
    """A message, label or weight cannot be used."""


class ModelFileError(StreamNBError):
    """A model file or state folder cannot be read or written."""


class DamagedFileError(ModelFileError):
    """A model file is cut short or does not match its checksum."""


class ModelFullError(StreamNBError, ValueError):
    """A model that cannot evict has no room for more features."""


class FieldWarning(UserWarning):
    """A field is probably not being read as its sender means it."""

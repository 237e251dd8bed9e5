"""Which encoding some bytes are in."""

import codecs

# A few bytes cannot tell all code pages apart, so the rarer ones need --encoding.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1", "gb18030", "big5", "cp932", "cp949", "cp1251"),
    *("cp1250", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
_NOT_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape")
_SAMPLE_BYTES = 1 << 16


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def detect_encoding(data: bytes) -> str | None:
    """None if the bytes are not text."""
    import chardet

    found = chardet.detect(
        data[:_SAMPLE_BYTES], include_encodings=_CANDIDATES, prefer_superset=True
    )
    return found["encoding"] and codecs.lookup(found["encoding"]).name


def as_text(data: bytes, declared: str | None = None) -> str:
    """The text of a mail part, whose declared charset is often missing or wrong."""
    for encoding in filter(None, [declared, "utf-8"]):
        try:
            if codecs.lookup(encoding).name not in _NOT_CHARSETS:
                return data.decode(encoding).encode(errors="replace").decode()
        except (LookupError, ValueError):
            continue
    return data.decode(detect_encoding(data) or "latin-1", "replace")

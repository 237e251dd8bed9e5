import io
import tarfile
import zipfile

from streamnb.consumers.files.reading import Reading
from streamnb.consumers.files.source import FileSource
from streamnb.consumers.records import Fields
from streamnb.errors import InputError

MAIL = (
    b"From: =?utf-8?q?J=C3=BCrgen?= <j@example.org>\r\nSubject: =?gb2312?b?t6LGsQ==?= now\r\n"
    b'Message-ID: <1@example.org>\r\nContent-Type: multipart/mixed; boundary="b"\r\n\r\n'
    b"--b\r\nContent-Type: text/plain; charset=bogus\r\n"
    b"Content-Transfer-Encoding: quoted-printable\r\n\r\nCaf=C3=A9 pri=\r\nze\r\n"
    b"--b\r\nContent-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\naGlkZGVu\r\n"
    b"--b--\r\n"
)
MAIL_TEXT = "发票 now\nJürgen <j@example.org>\n\nCafé prize"


class Result:
    """All that a source gives for some paths, and the error that it ends with."""

    def __init__(self, *paths, order="given", fields=None, **reading):
        reading = Reading(Fields(**fields or {}), **reading)
        self.source = FileSource(list(map(str, paths)), reading, "Reading", order)
        batches = list(self.source)
        self.records = [record for batch in batches for record in batch.records]
        self.lines = [line for batch in batches for line in batch.lines]
        self.error = None
        try:
            self.source.finish()
        except InputError as error:
            self.error = str(error)

    @property
    def pairs(self):
        return [(record.text, record.label) for record in self.records]


def tar_of(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def zip_of(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return out.getvalue()


def xlsx_of(rows):
    import openpyxl

    out, book = io.BytesIO(), openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def parquet_of(documents):
    import pyarrow.parquet

    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(documents), out)
    return out.getvalue()

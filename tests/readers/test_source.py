from pathlib import PurePath

import pytest

from aerostrata.errors import UnknownFormatError
from aerostrata.readers.source import Source


def text_of(data):
    return Source(PurePath("file"), data).text


@pytest.mark.parametrize("rows", [1, 30_000])
@pytest.mark.parametrize(
    ("heading", "encoding"),
    [
        ("\u2103", "utf-8"),
        ("万柳", "utf-8-sig"),
        ("µg/m³", "utf-16"),
        ("海淀万柳", "gb18030"),
        ("时间,温度,相对湿度", "gb18030"),
        ("pm25 (µg/m3)", "cp1252"),
        ("T(°C)", "cp1252"),
    ],
)
def test_text_in_the_encodings_that_stations_write(heading, encoding, rows):
    text = f"time,{heading}\n" + "2024-03-15 00:00,1\n" * rows
    assert text_of(text.encode(encoding)) == text


def test_a_file_cut_within_a_letter_keeps_the_rest():
    assert text_of("1,µg/m³\n2,µ".encode()[:-1]).startswith("1,µg/m³\n")


def test_a_picture_is_not_text():
    with pytest.raises(UnknownFormatError):
        text_of(b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(range(256)))

import subprocess
import sys
from datetime import datetime
from io import BytesIO

import numpy as np
import openpyxl
import pytest

from aerostrata.errors import InputError, NeedsSettingError
from tests.readers.table.tables import at, table_of

CLEAN = "time,pm25,note\n2024-03-15T00:00Z,12.5,a\n2024-03-15T01:00Z,1234.5,b\n"
TIMES = [at("2024-03-15T00:00Z"), at("2024-03-15T01:00Z")]
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gb18030": CLEAN.replace("note", "海淀万柳").encode("gb18030"),
    "cp1252": CLEAN.replace("note", "µg/m³").encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "headings": CLEAN.replace("time,pm25", ' "TIME" , PM_25 '),
    "title rows": "sep=,\nExport of time and pm25, 2024\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "unit row and footer": CLEAN.replace("note\n", "note\nUTC,ug/m3,\n") + "Total,1247,\nEnd",
    "trailing marks": CLEAN.replace("\n", ",\n"),
    "broken cell": 'time,note,pm25\n2024-03-15T00:00Z,"a\nb",12.5\n2024-03-15T01:00Z,,1234.5\n',
    "full-width digits": CLEAN.replace("12.5", "\uff11\uff12\uff0e\uff15"),
    "joined files": "time,pm25\n2024-03-15T00:00Z,12.5\npm25,time\n1234.5,2024-03-15T01:00Z\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(content):
    table, times = table_of(content, "time", "pm25").timed("time")
    assert times.tolist() == TIMES
    assert table.numbers("pm25").tolist() == [12.5, 1234.5]
    assert not table.reading.incomplete


def test_a_workbook_is_read_from_the_sheet_with_the_headings():
    book, saved = openpyxl.Workbook(), BytesIO()
    book.active.append(["About this export"])
    sheet = book.create_sheet()
    sheet.append(["time", "pm25", "note"])
    sheet.append([datetime.fromisoformat("2024-03-15"), 12.5])
    sheet.append([datetime.fromisoformat("2024-03-15 00:59:59.999"), 1234.5, "two\nlines"])
    book.save(saved)
    table = table_of(saved.getvalue(), timezone="UTC")
    assert table.times("time").tolist() == TIMES
    assert table.numbers("pm25").tolist() == [12.5, 1234.5]


def test_repeated_headings_are_told_apart_by_position():
    table = table_of("time,AT,RH,AT\n1,2,3,4\n")
    assert [table.numbers(column)[0] for column in table.find("at")] == [2, 4]


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_number_that_reads_two_ways_asks_for_the_mark(cell):
    content = f"time;pm25\n1;987\n2;{cell}\n"
    with pytest.raises(NeedsSettingError, match=rf"'{cell}' on line 3.*monitor\.decimal_mark"):
        table_of(content).numbers("pm25")
    assert table_of(content, decimal_mark=cell[1]).numbers("pm25")[1] == 1.234


def test_other_columns_show_the_decimal_mark():
    assert table_of("time;pm25;rh\n1;1.234;55,5\n").numbers("pm25")[0] == 1234


def test_text_gaps_and_infinities_are_nan():
    table = table_of("time,x\n1,NA\n2,inf\n3,1e999\n4,-999\n5,1\x002\n6,1.2.3\n7,\u22124\n")
    np.testing.assert_array_equal(table.numbers("x", [-999]), [np.nan] * 6 + [-4])


def test_rows_with_a_lost_or_added_cell_are_dropped_and_counted():
    table = table_of("time,a,b\n1,2,3\n2,3\n3,4,5,6\n4,5,6\n5,6,7\n")
    assert table.lines.tolist() == [2, 5, 6]
    assert table.reading.notes == ["dropped 2 rows of the wrong length, first on line 3"]


def test_unquoted_decimal_commas_between_commas_are_refused():
    with pytest.raises(InputError, match=r"line 2 .* decimal commas"):
        table_of("time,pm25\n1,12,5\n2,13,5\n3,14\n")


@pytest.mark.parametrize("tail", ["3", "3,", "3,2", "3,25", "3,25.", '3,"25.1', "3,25.1\0\0"])
def test_a_half_written_last_line_is_held_back(tail):
    table = table_of("time,pm25\n1,12.5\n2,13.0\n" + tail)
    assert table.numbers("pm25").tolist() == [12.5, 13]
    assert table.reading.incomplete


def test_a_whole_number_that_lost_a_digit_is_held_back():
    assert len(table_of("time,pm25\n1,42\n2,45\n3,4")) == 2
    assert len(table_of("time,pm25\n1,12\n2,11\n3,9")) == 3


def test_in_a_growing_file_only_ended_lines_count():
    assert len(table_of("time,pm25\n1,12\n2,11\n3,9", growing=True)) == 2
    assert len(table_of("time,pm25\n1,12\n2,11\n3,9\n", growing=True)) == 3


def test_recognition_does_not_import_pandas():
    script = (
        "import sys, pathlib\n"
        "from aerostrata.readers.registry import recognise, Source\n"
        "assert recognise(Source(pathlib.Path('a'), b'time,pm25\\n1,2\\n')).name == 'table'\n"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

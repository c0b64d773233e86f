"""Opening a table file with the reader for its format, or naming a format that has none."""

import re
from collections.abc import Callable

from rulewood.errors import RulewoodError
from rulewood.table.forking import require_polars_threads
from rulewood.table.formats.archives import unpacked
from rulewood.table.formats.file_bytes import first_bytes
from rulewood.table.options import TableFile, format_of
from rulewood.table.sheet import Sheet, no_rows

# How files begin. Those from `sav` on are named as pyreadstat names their readers.
_READ = {
    "parquet": rb"PAR1\x15",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "sav": rb"\$FL[23]@",
    "por": rb".{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\0\x01]",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
}
_NOT_READ = {
    "an ARFF file (Weka)": rb"(?i:(%[^\n]*+|\s)*+@relation\s)",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff",
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[\0-\x08\n\x0e-\x1f].{0,64}\0",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard",
    "a dBase file": rb"\x03.[\x01-\x0c][\x01-\x1f]",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a LIBSVM file": rb"[-+\d.]+( \d+:[-+\d.e]+){2,} *\r?\n",
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an HTML page": rb"(?i:\s*<(!doctype html|html|table|meta)[\s>])",
    "an XML document": rb"\s*<\?xml",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ]",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
}


def open_sheet(file: TableFile, wanted: Callable[[str], bool] | None = None) -> Sheet:
    """The file's names and batches. Only the reader that it needs is imported.

    The batches may lack the columns that are not `wanted`.
    """
    require_polars_threads()
    file = unpacked(file)
    form = file.format or _format(file)
    if file.sheet is not None and form != "xlsx":
        raise RulewoodError(f"{file.name} is not a workbook, so it has no sheet `{file.sheet}`.")
    match form:
        case "csv" | "tsv":
            from rulewood.table.formats.delimited import delimited_sheet

            return delimited_sheet(file)
        case "xlsx":
            from rulewood.table.formats.workbook import workbook_sheet

            return workbook_sheet(file)
        case "parquet":
            from rulewood.table.formats.parquet import parquet_sheet

            return parquet_sheet(file, wanted)
        case "jsonl":
            from rulewood.table.formats.jsonl import jsonl_sheet

            return jsonl_sheet(file)
    from rulewood.table.formats.statistical import statistical_sheet

    return statistical_sheet(file, form)


def _format(file: TableFile) -> str:
    start = first_bytes(file, 1 << 16).removeprefix(b"\xef\xbb\xbf")
    if not start:
        raise no_rows(file)
    marks = (_READ | _NOT_READ).items()
    signed = next((form for form, mark in marks if re.match(mark, start, re.DOTALL)), None)
    if signed in _NOT_READ:
        raise RulewoodError(
            f"{file.name} is {signed}, which rulewood does not read. Save its table as CSV, xlsx "
            "or Parquet; in Python, pass it as a data frame."
        )
    braced = re.match(rb'[\s\[]*\{\s*"', start) or file.path.endswith(".json")
    return signed or format_of(file.path) or ("jsonl" if braced else "csv")

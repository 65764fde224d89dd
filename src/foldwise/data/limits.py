"""The stated limits. Each lies well above real use; input past one is refused at once."""

from foldwise.errors import FoldwiseError

COLUMNS = 20_000
CELL_BYTES = 1_000_000
ROW_BYTES = 64_000_000
CLASSES = 1_000
COEFFICIENTS = 10_000_000  # inputs times classes
UNPOOLED_LEVELS = 5000  # of a column, with a weight of their own; rarer levels share one
LEVELS = 1_000_000  # in one categorical column
UNPACKED_BYTES = 200_000_000_000  # of one gzip file
PACKING_RATIO = 500  # of a gzip file that unpacks to more than `ROW_BYTES`
WORKBOOK_BYTES = 4_000_000_000  # unpacked
SHEET_CELLS = 100_000_000  # in the rectangle round a sheet's values

# Excel's own limits, which apply to output.
EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767


def enforce(count: int, limit: int, kind: str, **values: object) -> None:
    if count > limit:
        raise FoldwiseError(kind, limit=limit, **values)


def check_columns(count: int) -> None:
    enforce(count, COLUMNS, "too_many_columns")

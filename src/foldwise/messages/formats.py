"""Opening and writing files."""

from foldwise.messages.message import Template

_MEND = "mend the line, or check that the file is whole and that --separator is right."
_NOT_EXCEL = "write .csv or .parquet, since Excel holds no more."

TEMPLATES: dict[str, Template] = {
    # Finding files and columns
    "no_file": "There is no file {path!r}; check the path.",
    "misspelled_file": "There is no file {path!r}; {suggestion}",
    "not_a_file": "{path!r} is not a file or a folder; save the table to a file first.",
    "empty_folder": "The folder {path!r} holds no Parquet or CSV files; name a file instead.",
    "mixed_formats": "The files in {path!r} must be all Parquet or all CSV; pick some with a pattern.",
    "files_differ": "{file!r} and {first!r} differ in the columns {names:list}; all files must have the same.",
    "no_sheet": "There is no sheet {name!r}; {suggestion}",
    "no_column": "There is no column {name!r} for {role}; {suggestion}",
    "no_numbered_column": "There is no column {name!r} for {role}; {suggestion} "
    "If the file has no header, pass --no-header: columns are then column_0, column_1…",
    "ambiguous_column_name": "The name {name!r} fits the columns {columns:list}; spell it exactly.",
    "absent_inputs": "The data lacks columns that the model needs: {names:list50}; "
    "add or rename them (it has {columns:list}).",
    # How a file was read
    "read_file": "Read {file!r}: {details}, {columns:,} columns.",
    "read_files": "Read {file!r} and {more:,} more files: {details}, {columns:,} columns.",
    "read_parquet": "Parquet",
    "read_sheet": "sheet {name!r}, {header}",
    "read_text": "{encoding} text, {separator}, {header}",
    "read_unquoted_text": "{encoding} text, {separator}, quote marks kept as text, {header}",
    "comma_separated": "comma-separated",
    "semicolon_separated": "semicolon-separated",
    "tab_separated": "tab-separated",
    "bar_separated": "bar-separated",
    "space_separated": "space-separated",
    "otherwise_separated": "{separator!r}-separated",
    "header_in_row": "header in row {row}",
    "header_in_two_rows": "header in rows {upper} and {lower}",
    "no_header": "no header",
    "no_header_under_title": "no header, data from row {row}",
    "other_sheets": "Read only the fullest visible sheet, not {names:list}; --sheet picks another.",
    "repeated_column_name": "More than one column is named {names:list}; the first is used.",
    "skipped_footer": "Skipped totals or notes under the table: {starts:list}.",
    "possible_total": "The label {label!r} at the end of the table is in no other row. That row's numbers are not "
    "the sums of those above, so it counts as a class; remove the row if it is a total or a note.",
    # Files and frames that cannot be read
    "cannot_read": "Cannot read {path!r}: {reason}.",
    "damaged_file": "{file!r} is damaged, cut short or not a table; save or copy it again.",
    "damaged_gzip": "{file!r} is damaged, cut short or not a whole gzip file; save or copy it again.",
    "damaged_parquet": "{file!r} is damaged, cut short or not a Parquet file; save or copy it again.",
    "damaged_parquet_set": "{file!r} is damaged, cut short or not a set of Parquet files with the same types; "
    "save or copy it again.",
    "damaged_workbook": "{file!r} is damaged, cut short or not an Excel workbook without a password; "
    "save or copy it again.",
    "empty_file": "{file!r} is empty; give a file with a header and rows.",
    "binary_file": "{file!r} holds NUL bytes or other binary data; save the table as CSV, Parquet, xlsx or xls.",
    "markup_file": "{file!r} is a web page or XML; open it in Excel, and save it as xlsx or CSV.",
    "unknown_encoding": "Unknown encoding {encoding!r}; try utf-8, utf-16, gb18030, big5 or cp1252.",
    "wrong_encoding": "{file!r} is not all {encoding} text; name its encoding with --encoding, or save it again.",
    "bad_separator": "--separator takes one ASCII character, or the word tab, not {separator!r}.",
    "open_quote": "Line {line:,} of {file!r} opens a quote that is never closed; " + _MEND,
    "wrong_cell_count": "Line {line:,} of {file!r} has the wrong number of cells ({cells:,}, not {width:,}); " + _MEND,
    "not_two_dimensional": "Expected a table with rows of equal length, but this {type} is {ndim}-dimensional. "
    "Reshape your data to (rows, columns), or pass a frame.",
    "complex_data": "Complex data not supported; pass the real and imaginary parts as separate columns.",
    # Limits
    "too_many_columns": "The table has more than the limit of {limit:,} columns; "
    "leave some out, or pass a sparse matrix in Python.",
    "long_line": "A line of {file!r} has more than the limit of {limit:,} bytes; shorten it.",
    "long_row": "A row of {file!r} has more than the limit of {limit:,} bytes; look for an open quote.",
    "long_cell": "A cell of column {name!r} has more than the limit of {limit:,} bytes; shorten it or drop the column.",
    "large_gzip": "{file!r} has more than the limit of {limit:,} bytes once unpacked; unpack it first.",
    "large_workbook": "{file!r} has more than the limit of {limit:,} bytes once unpacked; save it as CSV.",
    "large_sheet": "A sheet of {file!r} has more than the limit of {limit:,} cells; "
    "clear the cells far outside the table.",
    "excel_rows": "The output has more than the limit of {limit:,} rows; " + _NOT_EXCEL,
    "excel_columns": "The output has more than the limit of {limit:,} columns; " + _NOT_EXCEL,
    "excel_cell": "A cell of column {name!r} has more than the limit of {limit:,} characters; " + _NOT_EXCEL,
    # Writing
    "output_is_input": "The output {path!r} is also an input; choose another with --out.",
    "output_not_a_file": "Cannot write {path!r}: it is not a file; choose another with --out.",
    "cannot_write": "Cannot write {path!r}: {reason}; nothing was changed.",
    "cannot_spool": "Cannot use the temporary folder: {reason}; pass --out.",
    "unknown_table_format": "Cannot tell the format of {path!r}; end its name with .csv, .parquet or .xlsx.",
    "unwritable_date": "Column {name!r} has a date that no calendar holds; correct it, or write .parquet.",
}

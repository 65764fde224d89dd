"""Columns, labels, saved models and scoring."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    # Numbers and dates
    "not_a_number": "Column {name!r} must hold numbers, but has {text!r} in row {row:,}; "
    "correct it, or name it with --na if it means missing.",
    "not_a_date": "Column {name!r} has {text!r} in row {row:,}, which is no date; correct it or remove the row.",
    "not_a_date_in_order": "Column {name!r} has {text!r} in row {row:,}, which is no date in the order of the others; "
    "correct it, or check --date-order.",
    "infinite_in_row": "Column {name!r} has an infinite value in row {row:,}; "
    "correct it, or pass --na inf,-inf to treat it as missing.",
    "infinite_in_column": "Column {name!r} has an infinite value; "
    "correct it, or pass --na inf,-inf to treat it as missing.",
    "ambiguous_number": "Column {name!r} holds numbers such as {text!r}, "
    "where the mark may set off thousands or decimals; name the decimal mark with --decimal . or --decimal ,",
    "mixed_decimal_marks": "Column {name!r} mixes decimal points with decimal commas such as {text!r}; "
    "say how to read a number like 1,234 with --decimal . or --decimal ,",
    "decimal_is_comma": "The decimal mark is a comma in {names:list4}; --decimal overrides.",
    "decimal_is_point": "The decimal mark is a point in {names:list4}; --decimal overrides.",
    "saved_decimal_comma": "The point in {text!r} is read as setting off thousands, "
    "as {name!r} had decimal commas in training; --decimal overrides.",
    "ambiguous_date": "Column {name!r} holds dates such as {text!r}, where day and month could be either way round; "
    "pass --date-order dmy or --date-order mdy.",
    "ambiguous_year": "Column {name!r} holds dates such as {text!r}, where the year may come first; "
    "pass --date-order ymd, or else dmy or mdy.",
    "date_order_used": "Dates in {name!r} are read as {order}; --date-order overrides.",
    "read_as_dates": 'Column {name!r} is read as dates, as it holds {held}; kind = "numeric" in --config overrides.',
    "dates_in_span": "{form} from {first} to {last}",
    "dates_fit_calendar": "{form} from {first} to {last} that fit the calendar",
    "dates_fit_clock": "{form} from {first} to {last} that fit the clock",
    "dates_fill_span": "{form} from {first} to {last} that fill their span and end sharply",
    "dates_at_month_ends": "{form} from {first} to {last} at the starts or ends of months",
    "dates_on_one_weekday": "{form} from {first} to {last} on one day of the week",
    "dates_on_weekdays": "{form} from {first} to {last} on weekdays only",
    "excel_serials": "Excel serials",
    "epoch_seconds": "seconds since 1970",
    "epoch_milliseconds": "milliseconds since 1970",
    "sas_days": "days since 1960",
    "epoch_days": "days since 1970",
    # Kinds and roles
    "strays_are_missing": "Column {name!r} is read as numbers, with {cells:,} other cells ({words:list}) as missing.",
    "categories_for_words": "Column {name!r} is read as categories, as it holds words such as {words:list}; "
    'kind = "numeric" in --config overrides.',
    "categories_for_codes": "Column {name!r} is read as categories, as it holds codes such as {text!r}; "
    'kind = "numeric" in --config overrides.',
    "has_units": "Column {name!r} is not read as numbers, as it has units ({text!r}); move them to the header.",
    "groups_list_absent_levels": "The groups for {name!r} list {levels:list}, which no row has.",
    "too_many_levels": "Column {name!r} has more than the limit of {limit:,} levels; leave it out with --drop.",
    "table_has_no_rows": "The table has no rows; give one with rows of data under its header.",
    "only_the_target": "No column is left to learn from (the target is the only one); add some.",
    "no_inputs_left": "No column is left to learn from ({reasons}); add some.",
    "role_target": "the target",
    "role_settings": "its settings",
    "target_has_role": "Column {name!r} is the target, so it can have no other role; name another column.",
    "kept_and_set_aside": "Column {name!r} is named by both --keep and --{option}; give it one role.",
    "kept_date": "Column {name!r} is named by --keep, but holds dates, and a date is never an input; "
    'take it out of --keep, or override with kind = "numeric" or "categorical" in its settings in --config.',
    "bad_weight_in_row": "The weight column {name!r} is negative, infinite or missing in row {row:,}; "
    "give every row a weight of 0 or more.",
    "group_is_empty": "The group column {name!r} is empty in row {row:,}; fill it in or remove the row.",
    "time_is_empty": "The time column {name!r} is empty in row {row:,}; fill it in or remove the row.",
    "time_lacks_year": "The time column {name!r} holds dates such as {text!r}, which seem to have a day but no year; "
    "write dates as 2024-03-05.",
    "time_unreadable": "The time column {name!r} holds no dates or numbers; write dates as 2024-03-05.",
    "time_may_be_months": "{name!r} is read as numbers, so 2023.10 is 2023.1; if it holds months, write 2023-10.",
    # Labels
    "unlabelled_left_out": "Left out {left_out:,} of {rows:,} rows, which have no label in {name!r}.",
    "labels_are_one_class": "The labels {labels:list} are one class.",
    "gap_counts_as_class": "{labels:list} in {name!r} counts as a class; if it means no label, pass it to --na.",
    "no_labels": "No row has a label in {name!r}; fill it in, or name another target.",
    "one_class": "The target {name!r} has only one class, {label!r}; add rows of another class.",
    "continuous_target": "The target {name!r} looks continuous, with values such as {labels:list}; "
    "name a column of classes, or cut this one into classes first.",
    "too_many_classes": "The target {name!r} has more than the limit of {limit:,} classes; "
    "name another, or merge some.",
    "weightless_class": "Every weight is zero for class {labels:list}; give it weight, or remove its rows.",
    # Sparse matrices
    "sparse_has_no_target": "A sparse matrix holds no target; pass it to an estimator with its labels.",
    "sparse_not_finite": "The sparse matrix holds NaN or infinite values; replace them with numbers.",
    "sparse_not_written": "A sparse matrix has no columns to write out; call predict_proba on it instead.",
    "sparse_for_dense_model": "The model was fitted on dense columns; pass an array or a frame, not a sparse matrix.",
    "matrix_width": "The matrix has {given:,} columns; the model needs {needed:,}.",
    "row_for_sparse_model": "The model was fitted on a sparse matrix; call predict_proba on one row of such a matrix.",
    # Saved models and scoring
    "unreadable_model": "Cannot read the model {path} ({cause}); give the model.json that `foldwise fit` wrote.",
    "damaged_model": "{name} is not a whole foldwise model ({cause}); give the model.json that `foldwise fit` wrote.",
    "newer_model": "{name} has format {format}, from foldwise {writer}, but this is foldwise {version}, "
    "which reads formats up to {newest}; upgrade foldwise.",
    "points_need_scorecard": "Only a scorecard has points; fit with scorecard=True.",
    "used_column_is_empty": "No row has a value in {names:list}, which the model uses; check the data.",
    "stray_word": (
        "1 row has a word among the numbers of {name!r} ({texts:list3}), which counts as missing.",
        "{count:,} rows have a word among the numbers of {name!r} ({texts:list3}), which counts as missing.",
    ),
    "unseen_level": (
        "1 row has a level of {name!r} that training never saw ({texts:list3}), which counts as average risk.",
        "{count:,} rows have a level of {name!r} that training never saw ({texts:list3}), "
        "which counts as average risk.",
    ),
}

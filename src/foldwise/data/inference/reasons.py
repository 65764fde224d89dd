"""Why a column is no input. The values stand in result.json, so they never change."""

from enum import StrEnum


class Reason(StrEnum):
    DROPPED = "dropped"
    WEIGHT = "weight"
    GROUP = "group"
    TIME = "time"
    DATE = "date"
    EMPTY = "empty"
    CONSTANT = "constant"
    ROW_NUMBER = "row number"
    ID = "id"
    REPEATED_ID = "repeated id"
    FREE_TEXT = "free text not named by --text"
    LEAK = "records the outcome"

"""A model as one SELECT that adds to a table what `predict` adds."""

from collections import Counter

import numpy as np

from foldwise.core.added import added_names
from foldwise.core.model import Model
from foldwise.core.partition import Groups, Intervals
from foldwise.core.points import PointScale
from foldwise.core.table import NO_BREAK_SPACE
from foldwise.core.terms import Line, Lookup
from foldwise.errors import FoldwiseError, listing
from foldwise.export.dialects import Dialect, find_dialect
from foldwise.export.query import Query, case, total
from foldwise.export.slots import LevelSlots, level_slots, number_slots, plain_terms

# PostgreSQL raises an error where a float overflows or underflows. These limits are far too wide to show in a result.
_WIDEST_EXPONENT = 600
_LEAST_DISTANCE = 1e-100


def to_sql(model: Model, dialect: str = "duckdb", table: str = "input") -> str:
    return _Writer(model, find_dialect(dialect), table).select()


class _Writer:
    def __init__(self, model: Model, dialect: Dialect, table: str) -> None:
        self.model, self.dialect, self.query = model, dialect, Query(dialect, table)
        self.terms = plain_terms(model, "SQL")
        _check_names(model, dialect)
        self.levels = {
            term: level_slots(
                term.partition,
                model.schema.na,
                booleans_are_digits=dialect.booleans_are_digits,
                on_java=dialect.on_java,
            )
            for term in self.terms
            if isinstance(term, Lookup) and isinstance(term.partition, Groups)
        }
        texts = [self._level_text(term.name, slots) for term, slots in self.levels.items()]
        if dialect.repeats_case_operand:
            texts = self.query.bind("level", texts)
        self.texts = dict(zip(self.levels, texts, strict=True))

    def select(self) -> str:
        model, names = self.model, added_names(self.model)
        score = None
        if model.scale:
            score = self._score(model.scale)
            log_odds = [
                f"({self.dialect.number(model.scale.offset)} - {score}) / {self.dialect.number(model.scale.factor)}"
            ]
        else:
            log_odds = self.query.bind("log_odds", [self._log_odds(output) for output in range(len(model.intercept))])
        shares, whole = self._shares(log_odds)
        probabilities = [f"{share} / ({whole})" for share in shares]
        added = [
            (names.probability, None if model.positive is None else probabilities[model.positive]),
            (names.prediction, self._prediction(shares, probabilities)),
            *zip(names.per_class, probabilities, strict=False),
            (names.score, score),
        ]
        return self.query.select({name: value for name, value in added if name and value})

    def _score(self, scale: PointScale) -> str:
        parts = [str(scale.score(self.model.intercept)[0])]
        for term in self.terms:
            assert isinstance(term, Lookup)
            parts.append(self._lookup(term, list(map(str, scale.points(term.weights[:, 0])))))
        return self.dialect.cast(self.query.bind("score", [total(parts)])[0], "bigint")

    def _log_odds(self, output: int) -> str:
        parts = [self.dialect.number(self.model.intercept[output])]
        for term in self.terms:
            weights = list(map(self.dialect.number, np.atleast_1d(term.weights[..., output])))
            parts.append(self._lookup(term, weights) if isinstance(term, Lookup) else self._line(term, *weights))
        return total(parts)

    def _level_text(self, column: str, slots: LevelSlots) -> str:
        dialect = self.dialect
        trimmed = dialect.apply(dialect.trimmed, dialect.cast(self.query.column(column), "text"))
        text = dialect.apply(dialect.whole, trimmed) if slots.whole_numbers else trimmed
        if slots.spaces:
            text = f"REPLACE({text}, {dialect.literal(NO_BREAK_SPACE)}, ' ')"
        if slots.truth_values:
            text = case([("'true'", "'True'"), ("'false'", "'False'")], text, f"LOWER({trimmed})")
        return f"COALESCE({text}, '')"

    def _lookup(self, term: Lookup, results: list[str]) -> str:
        dialect = self.dialect
        if not isinstance(term.partition, Intervals):
            levels = self.levels[term]
            branches = [(dialect.literal(text), results[slot]) for text, slot in levels.by_text.items()]
            return case(branches, results[levels.unseen], self.texts[term])
        slots, (x, is_number) = number_slots(term.partition), self._number(term.name)
        branches = [(f"{x} = {dialect.exact_number(code)}", results[slot]) for code, slot in slots.codes.items()]
        branches += [
            (f"{x} <= {dialect.exact_number(span.up_to)}", results[span.slot])
            for span in slots.spans
            if span.up_to is not None
        ]
        return case([(is_number, case(branches, results[slots.spans[-1].slot]))], results[slots.missing])

    def _line(self, term: Line, slope: str) -> str:
        dialect, (x, is_number) = self.dialect, self._number(term.name)
        for function, limit in ((dialect.greatest, term.low), (dialect.least, term.high)):
            if limit is not None:
                x = f"{function}({x}, {dialect.number(limit)})"
        distance = f"({x} - {dialect.number(term.fill)})"
        return case([(f"{is_number} AND ABS{distance} > {_LEAST_DISTANCE}", f"{distance} * {slope}")], "0")

    def _number(self, column: str) -> tuple[str, str]:
        """The column as a float, and the test that it is not missing."""
        cell = self.query.column(column)
        x, is_number = self.dialect.cast(cell, "double"), self.dialect.apply(self.dialect.is_number, cell)
        return x, is_number + "".join(
            f" AND {x} <> {self.dialect.exact_number(code)}" for code in self.model.schema.na_numbers
        )

    def _shares(self, log_odds: list[str]) -> tuple[list[str], str]:
        """The numerator of each class's probability, and their common denominator."""
        least, greatest = self.dialect.least, self.dialect.greatest

        def exp(power: str) -> str:
            return f"EXP({greatest}({least}({power}, {_WIDEST_EXPONENT}), -{_WIDEST_EXPONENT}))"

        if self.model.link == "logit":
            odds_against = exp(f"-({log_odds[0]})")
            return [odds_against, "1"] if self.model.positive else ["1", odds_against], f"1 + {odds_against}"
        if self.model.link == "ovr":
            log_odds = self.query.bind("log", [f"{least}({z}, 0) - LN(1 + {exp(f'-ABS({z})')})" for z in log_odds])
        highest = f"{greatest}({', '.join(log_odds)})"
        shares = self.query.bind("share", [exp(f"{z} - {highest}") for z in log_odds])
        return shares, total(shares, " + ")

    def _prediction(self, shares: list[str], probabilities: list[str]) -> str:
        """As `decide`: the positive class at or above the threshold, else the first of the most probable."""
        model, dialect = self.model, self.dialect
        one_type = len(set(map(type, model.classes))) == 1
        labels = [dialect.literal(label if one_type else str(label)) for label in model.classes]
        rivals, flagged = list(range(len(labels))), []
        if model.threshold is not None and model.positive is not None:
            rivals.remove(model.positive)
            flagged = [
                (f"{probabilities[model.positive]} >= {dialect.exact_number(model.threshold)}", labels[model.positive])
            ]
        highest = f"{dialect.greatest}({', '.join(shares[rival] for rival in rivals)})"
        winners = [(f"{shares[rival]} = {highest}", labels[rival]) for rival in rivals[:-1]]
        return case(flagged + winners, labels[rivals[-1]])


def _check_names(model: Model, dialect: Dialect) -> None:
    uses = Counter(name.lower() for name in model.kinds)
    twins = [name for name in model.kinds if uses[name.lower()] > 1]
    if twins and dialect.name != "postgres":
        raise FoldwiseError(
            f"{dialect.name} cannot tell the columns {listing(twins)} apart; rename them and fit again."
        )

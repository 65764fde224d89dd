"""The table as the search is to see it: checked, and with its weights in the search's unit."""

from dataclasses import dataclass, replace

from foldwise.checks.dependence import Dependence
from foldwise.checks.review import Checks, Review, review
from foldwise.data.inference.training import Training
from foldwise.search.weights import Weighting, normalised


@dataclass(frozen=True, eq=False)
class Reviewed:
    review: Review
    weighting: Weighting
    listed: Training  # with the rows and weights that the user gave, less any that were made up

    @property
    def training(self) -> Training:
        return self.review.training


def reviewed(
    listed: Training, given: Dependence, checks: Checks, in_unit: bool = True, may_expand: bool = True
) -> Reviewed:
    """Without `in_unit`, the weights stay as they are. Without `may_expand`, so do the lines of a table of counts."""

    def for_search(training: Training, may_expand: bool) -> tuple[Training, Weighting]:
        return normalised(training, may_expand) if in_unit else (training, Weighting(None, training.class_weights))

    rows, weighting = for_search(listed, may_expand)
    if weighting.is_counts:
        # Equal rows lie side by side there, though each is a separate observation.
        return Reviewed(
            review(replace(rows, reader=None), given, replace(checks, dependence=False)),
            weighting,
            replace(listed, reader=None),
        )
    found = review(listed, given, checks)
    training, weighting = for_search(found.training, False)
    if_independent = for_search(found.if_independent, False)[0] if found.made_up else training
    if_independent = replace(if_independent, columns=found.if_independent.columns)
    return Reviewed(replace(found, training=training, if_independent=if_independent), weighting, found.training)

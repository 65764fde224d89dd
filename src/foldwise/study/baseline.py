"""What a model keeps of its training rows, so that `evaluate` can compare new rows with them."""

import math

import msgspec

from foldwise.core.model import Baseline, Model
from foldwise.data.inference.training import Training
from foldwise.metrics.intervals import Interval
from foldwise.search.weights import Weighting
from foldwise.study.profile import Profile
from foldwise.study.sketch import sketch_rows


def baseline(
    training: Training, weighting: Weighting, model: Model, profile: Profile, intervals: dict[str, Interval]
) -> Baseline:
    total = float(training.class_weights.sum())
    return msgspec.structs.replace(
        profile.baseline,
        weight_unit=weighting.unit,
        from_counts=weighting.is_counts,
        effective_rows=total if weighting.is_counts else total**2 / float(profile.squared_weights.sum()),
        sketch=sketch_rows(training.blocks, model.kinds, weighting.is_counts),
        estimate={
            name: (float(interval.value), float(interval.low), float(interval.high))
            for name, interval in intervals.items()
            if math.isfinite(interval.value + interval.low + interval.high)
        },
    )

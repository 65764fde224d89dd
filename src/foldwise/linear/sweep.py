"""The pass over rows: loss and gradient of several folds' models from one read of a block.

A model arrives as a flat table for each output: the intercept, one slope per line, then one value per cell of each
coded column. Rows are taken a tile at a time, and every fold uses the tile while it is still in cache.
"""

from typing import NamedTuple

import numpy as np

from foldwise.blocks.compiled import kernel

_TILE = 256
_LN2 = 0.6931471805599453
_WORST_LOSS = 36.04365338911715  # -ln(machine epsilon), where scikit-learn's log loss stops too


class BlockArrays(NamedTuple):
    """The arrays of a `Packed` block, with each row's cells in place of its levels."""

    numbers: np.ndarray
    codes: np.ndarray  # (rows, coded columns)
    labels: np.ndarray
    weights: np.ndarray
    parts: np.ndarray
    buckets: np.ndarray
    draws: np.ndarray


class FoldModels(NamedTuple):
    """Several folds' models, without their sparse columns."""

    folds: np.ndarray
    line_rows: np.ndarray  # the row of each line in the block's numbers
    starts: np.ndarray  # where each coded column's cells start in a table
    first_class: int  # the class of the first output
    is_clipped: bool
    shaping: np.ndarray  # each fold's `Lines.shaping`
    members: np.ndarray  # (folds, parts): which rows to sum over
    tables: np.ndarray  # (folds, outputs, table entries)


class SweepOutput(NamedTuple):
    """What a sweep adds to. All but `sums` are optional, and are skipped where they are empty."""

    sums: np.ndarray  # (folds, 3): the loss, the total curvature and the number of rows picked
    gradients: np.ndarray
    bucket_losses: np.ndarray
    by_row: np.ndarray  # (folds, outputs, rows): the sparse columns' log-odds, replaced by the probabilities
    picked: np.ndarray  # (folds, rows, 1 + outputs): each row picked for a Hessian, and its probabilities


class GramRequest(NamedTuple):
    """What one fold needs for its Hessian."""

    slot_of_cell: np.ndarray
    columns: int  # the coded columns that the dense Hessian covers
    slots: int  # its size; 0 for none
    joint: bool
    floor: float  # rows with less curvature are sampled in proportion to it, and then count as this much
    diagonal: bool


@kernel
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to about 1e-14. The C library's would stop the loops from using vector instructions."""
    x = x if x > -700.0 else -700.0
    power = np.floor(x * (1.0 / _LN2) + 0.5)
    r = x - power * _LN2
    high = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800)))))
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * high)))))
    return series * np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)


@kernel
def _log(x: float) -> float:
    """ln(x) for x >= 1, from the exponent bits and the series of 2 atanh((m - 1) / (m + 1))."""
    power = (np.float64(x * 1.4142135623730951).view(np.int64) >> 52) - 1023
    m = np.int64(np.float64(x).view(np.int64) - (power << 52)).view(np.float64)
    t = (m - 1.0) / (m + 1.0)
    s = t * t
    high = 1 / 9 + s * (1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17))))
    return np.int32(power) * _LN2 + 2.0 * t * (1.0 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * high))))


@kernel
def _add_lines(
    x: np.ndarray, rows: np.ndarray, start: int, shaping: np.ndarray, table: np.ndarray, z: np.ndarray
) -> None:
    """z += X w. Four lines at a time, so that z is loaded and stored a quarter as often."""
    lines, stop, mean, gain = len(rows), start + len(z), shaping[2], shaping[3]
    for j in range(0, lines - 3, 4):
        x0, x1 = x[rows[j], start:stop], x[rows[j + 1], start:stop]
        x2, x3 = x[rows[j + 2], start:stop], x[rows[j + 3], start:stop]
        m0, m1, m2, m3 = mean[j], mean[j + 1], mean[j + 2], mean[j + 3]
        w0, w1 = table[j + 1] * gain[j], table[j + 2] * gain[j + 1]
        w2, w3 = table[j + 3] * gain[j + 2], table[j + 4] * gain[j + 3]
        for i in range(len(z)):
            z[i] += w0 * (x0[i] - m0) + w1 * (x1[i] - m1) + w2 * (x2[i] - m2) + w3 * (x3[i] - m3)
    for j in range(lines - lines % 4, lines):
        x0, m0, w0 = x[rows[j], start:stop], mean[j], table[j + 1] * gain[j]
        for i in range(len(z)):
            z[i] += w0 * (x0[i] - m0)


@kernel
def _line_gradients(
    x: np.ndarray, rows: np.ndarray, start: int, shaping: np.ndarray, gradient: np.ndarray, r: np.ndarray
) -> None:
    """gradient += X' r."""
    lines, stop, mean, gain = len(rows), start + len(r), shaping[2], shaping[3]
    for j in range(0, lines - 3, 4):
        x0, x1 = x[rows[j], start:stop], x[rows[j + 1], start:stop]
        x2, x3 = x[rows[j + 2], start:stop], x[rows[j + 3], start:stop]
        m0, m1, m2, m3 = mean[j], mean[j + 1], mean[j + 2], mean[j + 3]
        g0 = g1 = g2 = g3 = 0.0
        for i in range(len(r)):
            g0 += r[i] * (x0[i] - m0)
            g1 += r[i] * (x1[i] - m1)
            g2 += r[i] * (x2[i] - m2)
            g3 += r[i] * (x3[i] - m3)
        gradient[j + 1] += g0 * gain[j]
        gradient[j + 2] += g1 * gain[j + 1]
        gradient[j + 3] += g2 * gain[j + 2]
        gradient[j + 4] += g3 * gain[j + 3]
    for j in range(lines - lines % 4, lines):
        x0, m0, g0 = x[rows[j], start:stop], mean[j], 0.0
        for i in range(len(r)):
            g0 += r[i] * (x0[i] - m0)
        gradient[j + 1] += g0 * gain[j]


@kernel
def _add_cells(codes: np.ndarray, starts: np.ndarray, table: np.ndarray, z: np.ndarray) -> None:
    for i in range(len(z)):
        total = 0.0
        for j in range(len(starts)):
            total += table[starts[j] + codes[i, j]]
        z[i] += total


@kernel
def _cell_gradients(codes: np.ndarray, starts: np.ndarray, gradient: np.ndarray, r: np.ndarray) -> None:
    for i in range(len(r)):
        residual = r[i]
        for j in range(len(starts)):
            gradient[starts[j] + codes[i, j]] += residual


@kernel
def _link(z: np.ndarray, labels: np.ndarray, first_class: int, loss: np.ndarray, spare: np.ndarray) -> None:
    """Turn log-odds into probabilities in place, and give each row's loss."""
    count = len(labels)
    if len(z) == 1:
        row = z[0]
        for i in range(count):
            margin = row[i]
            small = _exp(-abs(margin))
            wrong = -margin if labels[i] == first_class else margin
            loss[i] = _log(1.0 + small) + (wrong if wrong > 0.0 else 0.0)
            row[i] = (1.0 if margin > 0.0 else small) / (1.0 + small)
        return
    top, total = spare[0], spare[1]
    for i in range(count):
        top[i], total[i] = z[0, i], 0.0
    for k in range(1, len(z)):
        for i in range(count):
            top[i] = z[k, i] if z[k, i] > top[i] else top[i]
    for i in range(count):
        loss[i] = top[i] - z[labels[i], i]
    for k in range(len(z)):
        row = z[k]
        for i in range(count):
            row[i] = _exp(row[i] - top[i])
            total[i] += row[i]
    for i in range(count):
        loss[i] += _log(total[i])
        total[i] = 1.0 / total[i]
    for k in range(len(z)):
        row = z[k]
        for i in range(count):
            row[i] *= total[i]


@kernel
def _pick(
    p: np.ndarray, w: np.ndarray, draws: np.ndarray, floor: float, start: int, picked: np.ndarray, most: np.ndarray
) -> int:
    """Write to `picked` each row whose curvature for some output exceeds its draw times the floor, and count them."""
    most[:], count = 0.0, 0
    for k in range(len(p)):
        for i in range(len(w)):
            curvature = w[i] * p[k, i] * (1.0 - p[k, i])
            most[i] = curvature if curvature > most[i] else most[i]
    for i in range(len(w)):
        if most[i] > draws[i] * floor:
            picked[count, 0] = start + i
            for k in range(len(p)):
                picked[count, k + 1] = p[k, i]
            count += 1
    return count


@kernel
def _clean(value: float, low: float, high: float, mean: float) -> float:
    value = value if value == value else mean
    value = value if value > low else low
    return value if value < high else high


@kernel
def _clean_lines(
    numbers: np.ndarray, rows: np.ndarray, start: int, stop: int, shaping: np.ndarray, out: np.ndarray
) -> None:
    """Copy a tile's lines to `out`, clipped and with the mean in place of missing values."""
    for j in range(len(out)):
        raw, line = numbers[rows[j], start:stop], out[j]
        low, high, mean = shaping[0, j], shaping[1, j], shaping[2, j]
        for i in range(len(raw)):
            line[i] = _clean(raw[i], low, high, mean)


@kernel
def _fold_weights(weights: np.ndarray, parts: np.ndarray, member: np.ndarray, w: np.ndarray) -> bool:
    """Fill `w` with a tile's weights, 0 outside the fold. False means that the fold can skip the tile."""
    # Rows are sorted by part, so most tiles lie wholly inside or outside a fold.
    if parts[0] != parts[-1]:
        for i in range(len(weights)):
            w[i] = weights[i] if member[parts[i]] else 0.0
        return True
    for i in range(len(weights) if member[parts[0]] else 0):
        w[i] = weights[i]
    return member[parts[0]]


@kernel
def sweep(block: BlockArrays, models: FoldModels, has_gaps: bool, floors: np.ndarray, out: SweepOutput) -> None:
    """Add each fold's loss and derivatives to `out`. A fold with a finite floor also picks rows for its Hessian.

    As is usual, z is the log-odds, p the probability, w the weight and r the weighted residual.
    """
    numbers, codes, labels, weights, parts, buckets, draws = block
    _, line_rows, starts, first_class, is_clipped, shapings, members, tables = models
    sums, gradients, bucket_losses, by_row, picked = out
    tile = _TILE if len(line_rows) <= 400 else _TILE // 4  # so that a tile of a wide table still fits in cache
    folds, outputs, _ = tables.shape
    needs_cleaning = is_clipped or has_gaps  # otherwise lines are read in place
    cleaned, in_order = np.empty((len(line_rows) * needs_cleaning, tile)), np.arange(len(line_rows))
    x, x_rows = (cleaned, in_order) if needs_cleaning else (numbers, line_rows)
    z, spare = np.empty((outputs, tile)), np.empty((5, tile))
    w, loss, r = spare[2], spare[3], spare[4]
    for start in range(0, len(labels), tile):
        stop = min(start + tile, len(labels))
        count, x_start = stop - start, 0 if needs_cleaning else start
        y, tile_codes = labels[start:stop], codes[start:stop]
        for fold in range(folds):
            if not _fold_weights(weights[start:stop], parts[start:stop], members[fold], w):
                continue
            shaping = shapings[fold]
            _clean_lines(numbers, line_rows, start, stop, shaping, cleaned)
            for k in range(outputs):
                table, row = tables[fold, k], z[k, :count]
                row[:] = table[0]
                if len(by_row):
                    given = by_row[fold, k, start:stop]
                    for i in range(count):
                        row[i] += given[i]
                _add_lines(x, x_rows, x_start, shaping, table, row)
                if len(starts):
                    _add_cells(tile_codes, starts, table, row)
            _link(z, y, first_class, loss, spare)
            total = curvature = 0.0
            for i in range(count):
                total += w[i] * loss[i]
            if len(bucket_losses):
                for i in range(count):
                    bucket_losses[fold, buckets[start + i]] += w[i] * min(loss[i], _WORST_LOSS)
            for k in range(outputs):
                p = z[k]
                if len(by_row):
                    taken = by_row[fold, k, start:stop]
                    for i in range(count):
                        taken[i] = p[i]
                if len(gradients):
                    gradient, residuals = gradients[fold, k], 0.0
                    for i in range(count):
                        r[i] = w[i] * (p[i] - (1.0 if y[i] == k + first_class else 0.0))
                        residuals += r[i]
                        curvature += w[i] * p[i] * (1.0 - p[i])
                    gradient[0] += residuals
                    _line_gradients(x, x_rows, x_start, shaping, gradient, r[:count])
                    if len(starts):
                        _cell_gradients(tile_codes, starts, gradient, r[:count])
            if len(floors) and floors[fold] < np.inf:
                unused = picked[fold, int(sums[fold, 2]) :]
                sums[fold, 2] += _pick(z, w[:count], draws[start:stop], floors[fold], start, unused, r)
            sums[fold, 0] += total
            sums[fold, 1] += curvature


@kernel
def gram_parts(
    block: BlockArrays, models: FoldModels, fold: int, request: GramRequest, rows: np.ndarray, curvatures: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coded columns' rows of the lower triangle of X' D X; and sqrt(D) X of the lines, for BLAS to multiply."""
    numbers, codes, slot_of_cell = block.numbers, block.codes, request.slot_of_cell
    line_rows, shaping, starts = models.line_rows, models.shaping[fold], models.starts[: request.columns]
    dense = len(line_rows) + 1
    gram, x = np.zeros((request.slots, request.slots)), np.empty((len(rows), dense))
    slots = np.empty(len(starts), np.uint32)
    for i in range(len(rows)):
        row, curvature = rows[i], curvatures[i]
        root, line = np.sqrt(curvature), x[i]
        line[0] = root
        for j in range(dense - 1):
            value = _clean(numbers[line_rows[j], row], shaping[0, j], shaping[1, j], shaping[2, j])
            line[j + 1] = root * (value - shaping[2, j]) * shaping[3, j]
        for j in range(len(starts)):
            slots[j] = slot_of_cell[starts[j] + codes[row, j]]
            target = gram[slots[j]]
            for other in range(dense):
                target[other] += root * line[other]
            for other in range(j + 1):
                target[slots[other]] += curvature
    return gram, x

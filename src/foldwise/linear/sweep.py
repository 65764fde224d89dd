"""The pass over rows: loss and gradient of several folds' models from one read of a block.

A model arrives as a flat table for each output: the intercept, one slope per line, then one value per cell of each
coded column. Rows are taken a tile at a time, and every fold uses the tile while it is still in cache.
"""

import numpy as np

from foldwise.blocks.compiled import kernel

_TILE = 256
_LN2 = 0.6931471805599453
_WORST_LOSS = 36.04365338911715  # -ln(machine epsilon), where scikit-learn's log loss stops too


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
def _forward(
    x: np.ndarray, codes: np.ndarray, starts: np.ndarray, table: np.ndarray, z: np.ndarray, count: int
) -> None:
    """z += X w. Four lines at a time, so that z is loaded and stored a quarter as often."""
    lines = len(x)
    intercept = table[0]
    for i in range(count):
        z[i] += intercept
    for j in range(0, lines - 3, 4):
        x0, x1, x2, x3 = x[j], x[j + 1], x[j + 2], x[j + 3]
        w0, w1, w2, w3 = table[j + 1], table[j + 2], table[j + 3], table[j + 4]
        for i in range(count):
            z[i] += w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]
    for j in range(lines - lines % 4, lines):
        x0, w0 = x[j], table[j + 1]
        for i in range(count):
            z[i] += w0 * x0[i]
    if len(starts):
        for i in range(count):
            total = 0.0
            for j in range(len(starts)):
                total += table[starts[j] + codes[i, j]]
            z[i] += total


@kernel
def _backward(
    x: np.ndarray, codes: np.ndarray, starts: np.ndarray, gradient: np.ndarray, r: np.ndarray, count: int
) -> None:
    """gradient += X' r."""
    lines = len(x)
    total = 0.0
    for i in range(count):
        total += r[i]
    gradient[0] += total
    for j in range(0, lines - 3, 4):
        x0, x1, x2, x3 = x[j], x[j + 1], x[j + 2], x[j + 3]
        g0 = g1 = g2 = g3 = 0.0
        for i in range(count):
            g0 += r[i] * x0[i]
            g1 += r[i] * x1[i]
            g2 += r[i] * x2[i]
            g3 += r[i] * x3[i]
        gradient[j + 1] += g0
        gradient[j + 2] += g1
        gradient[j + 3] += g2
        gradient[j + 4] += g3
    for j in range(lines - lines % 4, lines):
        x0, g0 = x[j], 0.0
        for i in range(count):
            g0 += r[i] * x0[i]
        gradient[j + 1] += g0
    if len(starts):
        for i in range(count):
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
def _standard(value: float, low: float, high: float, mean: float, gain: float) -> float:
    value = value if value == value else mean
    value = value if value > low else low
    return ((value if value < high else high) - mean) * gain


@kernel
def sweep(
    numbers: np.ndarray,
    codes: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    buckets: np.ndarray,
    line_rows: np.ndarray,
    starts: np.ndarray,
    first_class: int,
    shaping: np.ndarray,
    members: np.ndarray,
    tables: np.ndarray,
    sums: np.ndarray,
    gradients: np.ndarray,
    bucket_losses: np.ndarray,
    by_row: np.ndarray,
) -> None:
    """Add each fold's loss and total curvature to `sums`. The last three arrays are optional: pass them empty.

    `by_row` (folds, outputs, rows) brings in log-odds from sparse columns and takes out the probabilities.
    """
    folds, outputs, _ = tables.shape
    x = np.empty((len(line_rows), _TILE))
    z = np.empty((outputs, _TILE))
    spare = np.empty((5, _TILE))
    w, loss, r = spare[2], spare[3], spare[4]
    for start in range(0, len(labels), _TILE):
        stop = min(start + _TILE, len(labels))
        count = stop - start
        y, part, tile_codes, tile_weights = (
            labels[start:stop],
            parts[start:stop],
            codes[start:stop],
            weights[start:stop],
        )
        for fold in range(folds):
            member = members[fold]
            # Rows are sorted by part, so most tiles lie wholly inside or outside a fold.
            if part[0] == part[count - 1]:
                if not member[part[0]]:
                    continue
                for i in range(count):
                    w[i] = tile_weights[i]
            else:
                for i in range(count):
                    w[i] = tile_weights[i] if member[part[i]] else 0.0
            for j in range(len(line_rows)):
                raw, line = numbers[line_rows[j], start:stop], x[j]
                low, high = shaping[fold, 0, j], shaping[fold, 1, j]
                mean, gain = shaping[fold, 2, j], shaping[fold, 3, j]
                for i in range(count):
                    line[i] = _standard(raw[i], low, high, mean, gain)
            for k in range(outputs):
                for i in range(count):
                    z[k, i] = by_row[fold, k, start + i] if len(by_row) else 0.0
                _forward(x, tile_codes, starts, tables[fold, k], z[k], count)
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
                    for i in range(count):
                        by_row[fold, k, start + i] = p[i]
                if len(gradients):
                    for i in range(count):
                        r[i] = w[i] * (p[i] - (1.0 if y[i] == k + first_class else 0.0))
                        curvature += w[i] * p[i] * (1.0 - p[i])
                    _backward(x, tile_codes, starts, gradients[fold, k], r, count)
            sums[fold, 0] += total
            sums[fold, 1] += curvature


@kernel
def gram_parts(
    numbers: np.ndarray,
    codes: np.ndarray,
    line_rows: np.ndarray,
    shaping: np.ndarray,
    starts: np.ndarray,
    slot_of_cell: np.ndarray,
    rows: np.ndarray,
    curvatures: np.ndarray,
    gram: np.ndarray,
) -> np.ndarray:
    """Add the coded columns' rows of the lower triangle of X' D X to `gram`; return sqrt(D) X of the rest for BLAS."""
    dense = len(line_rows) + 1
    x = np.empty((len(rows), dense))
    slots = np.empty(len(starts), np.uint32)
    for i in range(len(rows)):
        row, curvature = rows[i], curvatures[i]
        root, line = np.sqrt(curvature), x[i]
        line[0] = root
        for j in range(dense - 1):
            value = numbers[line_rows[j], row]
            line[j + 1] = root * _standard(value, shaping[0, j], shaping[1, j], shaping[2, j], shaping[3, j])
        for j in range(len(starts)):
            slots[j] = slot_of_cell[starts[j] + codes[row, j]]
            target = gram[slots[j]]
            for other in range(dense):
                target[other] += root * line[other]
            for other in range(j + 1):
                target[slots[other]] += curvature
    return x

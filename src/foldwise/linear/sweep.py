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
    p: np.ndarray,
    w: np.ndarray,
    draws: np.ndarray,
    floor: float,
    start: int,
    picked: np.ndarray,
    count: int,
    most: np.ndarray,
) -> int:
    most[:] = 0.0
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
def sweep(
    numbers: np.ndarray,
    codes: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    buckets: np.ndarray,
    draws: np.ndarray,
    line_rows: np.ndarray,
    starts: np.ndarray,
    first_class: int,
    needs_cleaning: bool,
    shaping: np.ndarray,
    members: np.ndarray,
    tables: np.ndarray,
    sums: np.ndarray,
    gradients: np.ndarray,
    bucket_losses: np.ndarray,
    by_row: np.ndarray,
    floors: np.ndarray,
    picked: np.ndarray,
) -> None:
    """Add each fold's loss and total curvature to `sums`. The arrays after that are optional: pass them empty.

    Lines are read where they lie unless `needs_cleaning`, for gaps or clipping. `by_row` (folds, outputs, rows) brings
    in log-odds from sparse columns and takes out the probabilities. For a Hessian, each row whose curvature exceeds its
    draw times the fold's floor is added to `picked` as (row, probabilities), and counted in `sums`.
    """
    tile = _TILE if len(line_rows) <= 400 else _TILE // 4  # so that a tile of a wide table still fits in cache
    folds, outputs, _ = tables.shape
    cleaned, in_order = np.empty((len(line_rows) * needs_cleaning, tile)), np.arange(len(line_rows))
    x, x_rows = (cleaned, in_order) if needs_cleaning else (numbers, line_rows)
    z = np.empty((outputs, tile))
    spare = np.empty((5, tile))
    w, loss, r = spare[2], spare[3], spare[4]
    for start in range(0, len(labels), tile):
        stop = min(start + tile, len(labels))
        count, x_start = stop - start, 0 if needs_cleaning else start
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
            own = shaping[fold]
            for j in range(len(cleaned)):
                raw, line, low, high, mean = (
                    numbers[line_rows[j], start:stop],
                    cleaned[j],
                    own[0, j],
                    own[1, j],
                    own[2, j],
                )
                for i in range(count):
                    line[i] = _clean(raw[i], low, high, mean)
            for k in range(outputs):
                table, row = tables[fold, k], z[k, :count]
                row[:] = table[0]
                if len(by_row):
                    given = by_row[fold, k, start:stop]
                    for i in range(count):
                        row[i] += given[i]
                _add_lines(x, x_rows, x_start, own, table, row)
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
                    _line_gradients(x, x_rows, x_start, own, gradient, r[:count])
                    if len(starts):
                        _cell_gradients(tile_codes, starts, gradient, r[:count])
            if len(floors) and floors[fold] < np.inf:
                sums[fold, 2] = _pick(
                    z, w[:count], draws[start:stop], floors[fold], start, picked[fold], int(sums[fold, 2]), r
                )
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
            value = _clean(numbers[line_rows[j], row], shaping[0, j], shaping[1, j], shaping[2, j])
            line[j + 1] = root * (value - shaping[2, j]) * shaping[3, j]
        for j in range(len(starts)):
            slots[j] = slot_of_cell[starts[j] + codes[row, j]]
            target = gram[slots[j]]
            for other in range(dense):
                target[other] += root * line[other]
            for other in range(j + 1):
                target[slots[other]] += curvature
    return x

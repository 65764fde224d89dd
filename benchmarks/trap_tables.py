"""Tables on which shuffled splits flatter a model, each with rows that are truly new; and clean tables beside them.

A trap takes a random generator, and gives the table, the new rows and the options of `fit`. The target is `bad`.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

NEW_ROWS = 30_000


def labelled(frame, log_odds, rng):
    return frame.assign(bad=(rng.random(len(frame)) < expit(np.asarray(log_odds))).astype(int))


def measurements(values, prefix="x", digits=3):
    return pd.DataFrame(values.round(digits)).add_prefix(prefix)


def shuffled(frame, rng):
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)


def trap(draw, size, new_size, change=None, **options):
    """`draw(rng, size, is_new)` makes rows. `change` is what happens to the file before the analyst gets it."""

    def make(rng):
        table, new = draw(rng, size, False), draw(rng, new_size, True)
        return (change(table, rng) if change else table), new, options

    return make


def without(*names):
    return lambda table, rng: table.drop(columns=list(names))


# Customers, each seen several times. Most of their risk is a trait that no column holds.


def customers(rng, count, is_new, name="customer_id", spell="C{:06}".format, months=12, traits="amounts"):
    rows = np.full(count, months) if months else rng.geometric(1 / 8, count)
    who = rng.permutation(np.repeat(np.arange(count), rows))
    signal = rng.normal(size=count)
    if traits == "amounts":
        frame = measurements(np.exp(np.column_stack([signal, rng.normal(size=(count, 9))]))[who], "profile_")
    elif traits == "bands":
        bands = {f"band_{at}": rng.integers(0, levels, count) for at, levels in enumerate((30, 12, 8, 20, 6, 15))}
        frame = pd.DataFrame({name: [f"b{level}" for level in levels[who]] for name, levels in bands.items()})
        frame["age"] = np.rint(45 + 10 * signal[who])
    else:  # habits, which vary from month to month about each customer's own level
        levels = np.column_stack([signal, rng.normal(size=(count, 9))])
        frame = measurements(levels[who] + 0.25 * rng.normal(size=(len(who), 10)), "habit_")
    frame["spend"] = rng.normal(50, 10, len(who)).round(2)
    frame.insert(0, name, [spell(person + 100_000 * is_new) for person in who])
    return labelled(frame, (0.8 * signal + 3 * rng.normal(size=count) - 2)[who], rng)


def panel(change=None, options=None, **how):
    return trap(partial(customers, **how), 250, 3000, change, **(options or {}))


def with_anonymous_rows(table, rng):
    """A third of the customers have one row, and no id."""
    guests = customers(rng, 1200, True, months=1).assign(customer_id="unknown")
    return shuffled(pd.concat([table, guests]), rng)


def with_accounts(table, rng):
    return table.assign(account=table["customer_id"] + rng.choice(["-1", "-2", "-3"], len(table)))


# Parts made lot after lot, and a process that wanders.


def lots(rng, count, is_new, parts=20, gauges=0, spell="L{:04}".format, noise=0.02):
    lot = np.repeat(np.arange(count), parts or rng.integers(5, 45, count))
    settings = rng.normal(size=(count, 4))[lot] + noise * rng.normal(size=(len(lot), 4))
    frame = measurements(settings, "setting_").join(measurements(rng.normal(size=(len(lot), gauges)), "gauge_"))
    frame.insert(0, "lot", [spell(number + 1000 * is_new) for number in lot])
    return labelled(frame, 0.4 * settings[:, 0] + 2.5 * rng.normal(size=count)[lot] - 2, rng)


def batches(change=None, **how):
    return trap(partial(lots, **how), 80, 2000, change)


def unnamed_and_shuffled(table, rng):
    return shuffled(table.drop(columns="lot"), rng)


def wandering(rng, rows, is_new, memory):
    """Eight sensors and a hidden state each forget their past after about `memory` rows."""
    kept = 1 - 1 / memory
    slow = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=(rows + 5 * memory, 9)), axis=0)[-rows:]
    frame = measurements(slow[:, 1:] + 0.2 * rng.normal(size=(rows, 8)), "sensor_")
    frame["load"] = rng.normal(size=rows).round(3)
    return labelled(frame, 0.7 * frame["load"] + 1.8 * slow[:, 0] - 1.8, rng)


def dated_and_shuffled(table, rng):
    return shuffled(table.assign(at=pd.date_range("2024-01-01", periods=len(table), freq="h")), rng)


# Loans that have had more time to go bad the older they are.


def loans(rng, rows, is_new, spell):
    day = 730 + rng.integers(0, 90, rows) if is_new else np.sort(rng.integers(0, 730, rows))
    frame = measurements(rng.normal(size=(rows, 4)))
    frame["opened"] = spell(pd.Timestamp("2021-01-01") + pd.to_timedelta(day, "D"))
    return labelled(frame, 0.4 * frame["x0"] + (-1.5 if is_new else 0.5 - 4.5 * day / 730), rng)


def dated(spell, change=None):
    return trap(partial(loans, spell=spell), 4000, 20_000, change)


# Oversampling.


def rare(rng, rows, is_new, columns=25, intercept=-3.6):
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return labelled(frame, 0.6 * frame["x0"] + intercept, rng)


def interpolated(table, rng, balance=1.0, digits=15):
    """As SMOTE does: rows between a positive and one of its five nearest."""
    real = table[table["bad"] == 1].to_numpy()
    nearest = np.linalg.norm(real[:, None] - real, axis=2).argsort(axis=1)[:, 1:6]
    start = rng.integers(0, len(real), round(balance * (len(table) - len(real))) - len(real))
    end, along = nearest[start, rng.integers(0, 5, len(start))], rng.random((len(start), 1))
    extra = pd.DataFrame((1 - along) * real[start] + along * real[end], columns=table.columns).assign(bad=1)
    return shuffled(pd.concat([table, extra]).round(digits), rng)


def jittered(table, rng):
    real = table[table["bad"] == 1]
    extra = real.iloc[rng.integers(0, len(real), 1200)].drop(columns="bad")
    return shuffled(pd.concat([table, (extra + 0.05 * rng.normal(size=extra.shape)).assign(bad=1)]), rng)


# Columns filled in after the outcome. On new rows they look as they do for a good row.


def leaky(reveal):
    def draw(rng, rows, is_new):
        frame = measurements(rng.normal(size=(rows, 4)))
        frame = labelled(frame, 0.7 * frame["x0"] - 2, rng)
        return frame.assign(**reveal(rng, (frame["bad"].to_numpy() == 1) & (not is_new)))

    return trap(draw, 5000, 20_000)


def failure_modes(rng, bad):
    cause = rng.integers(0, 5, len(bad))
    return {f"mode_{mode}": (bad & (cause == mode)).astype(int) for mode in range(5)}


def fee(rng, bad):
    return {"fee": np.where(bad & (rng.random(len(bad)) < 0.35), rng.lognormal(3, 1, len(bad)).round(2), np.nan)}


def repayment(rng, bad):
    lent = rng.lognormal(9, 0.6, len(bad)).round(-1)
    return {"lent": lent, "repaid": np.where(bad, (lent * rng.random(len(bad))).round(2), lent)}


def closing_reason(rng, bad):
    return {"reason": np.where(bad & (rng.random(len(bad)) < 0.7), rng.choice(["moved", "price"], len(bad)), "none")}


def wiped_balance(rng, bad):
    return {"balance": np.where(bad & (rng.random(len(bad)) < 0.6), np.nan, rng.normal(size=len(bad)).round(3))}


TRAPS = {
    "id dropped": panel(options={"drop": ["customer_id"]}),
    "id absent": panel(without("customer_id")),
    "id under another name": panel(name="msisdn"),
    "lots": batches(),
    "lots, unnamed": batches(without("lot")),
    "date as 20210105": dated(lambda dates: dates.strftime("%Y%m%d").astype(int)),
    "date as 202101": dated(lambda dates: dates.strftime("%Y%m").astype(int)),
    "date as Jan-21": dated(lambda dates: dates.strftime("%b-%y")),
    "date as an Excel serial": dated(lambda dates: (dates - pd.Timestamp("1899-12-30")).days),
    "oversampled": trap(rare, 2000, 40_000, interpolated),
    "leak in five flags": leaky(failure_modes),
    "leak in a gap": leaky(fee),
    "id as a number, uneven histories": panel(name="ref", spell=lambda person: 7_000_000 + 13 * person, months=None),
    "id absent, traits in bands": panel(without("customer_id"), traits="bands"),
    "id absent, habits that vary": panel(without("customer_id"), traits="habits"),
    "id with a level for strangers": panel(with_anonymous_rows),
    "accounts within customers": panel(with_accounts, {"drop": ["account"]}),
    "lots as numbers, shuffled": batches(shuffled, spell=int, parts=None),
    "lots, unnamed and shuffled": batches(unnamed_and_shuffled),
    "the same, among six gauges": batches(unnamed_and_shuffled, gauges=6),
    "loose lots, unnamed": batches(without("lot"), noise=0.4, gauges=3, parts=None),
    "lots, sorted by label": batches(lambda table, rng: table.drop(columns="lot").sort_values("bad", kind="stable")),
    "a process that wanders": trap(partial(wandering, memory=60), 4000, 200_000),
    "a slower one, shuffled": trap(partial(wandering, memory=200), 4000, 400_000, dated_and_shuffled),
    "date as 2021Q1": dated(lambda dates: dates.to_period("Q").astype(str), shuffled),
    "date as seconds since 1970": dated(lambda dates: (dates - pd.Timestamp(0)) // pd.Timedelta("1s"), shuffled),
    "oversampled threefold, rounded": trap(
        partial(rare, columns=10, intercept=-2.8), 2000, 40_000, partial(interpolated, balance=0.25, digits=2)
    ),
    "oversampled with jitter": trap(rare, 2000, 40_000, jittered),
    "leak in two equal columns": leaky(repayment),
    "leak in a reason": leaky(closing_reason),
    "leak in a wiped column": leaky(wiped_balance),
}


# Independent rows, with the oddities of real tables.


def independent(rng, rows=None, classes=2):
    rows = rows or int(rng.choice([300, 1000, 3000, 8000]))
    z = rng.normal(size=(rows, 6)) + 0.6 * rng.normal(size=(rows, 1))
    region, shop, age = rng.integers(0, 6, rows), rng.integers(0, 60, rows), rng.integers(18, 80, rows)
    frame = measurements(z[:, :3]).assign(
        income=np.where(rng.random(rows) < 0.1, np.nan, np.exp(10 + z[:, 3] / 2 + region / 8).round(-2)),
        age=age,
        age_squared=age**2,
        late=rng.poisson(np.exp(z[:, 4] - 2)),
        claims=np.where(z[:, 5] > 1, np.exp(5 + z[:, 5]).round(), 0.0),
        region=np.array(list("NESWCX"))[region],
        shop=[f"shop {number}" for number in shop],
        day=pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
        id=[f"A{number:07}" for number in rng.permutation(rows)],
    )
    signal = z[:, 0] + 0.4 * z[:, 1] ** 2 + np.sin(2 * z[:, 2]) + 0.5 * z[:, 4] + (age < 25) - age / 40
    signal += rng.normal(0, 0.6, 6)[region] + rng.normal(0, 0.4, 60)[shop]
    signal = signal * rng.choice([0.3, 1, 2]) + rng.choice([-3.5, -1.5, 0])
    if classes > 2:
        return frame.assign(bad=np.digitize(signal + rng.logistic(size=rows), np.quantile(signal, [0.5, 0.8])))
    return labelled(frame, signal, rng)


def discrete(rng, rows=4000):
    """Few possible rows, with interactions, so that many coincide."""
    common = rng.normal(size=(rows, 1))
    answers = np.digitize(common + rng.normal(size=(rows, 7)), [-1.5, -0.5, 0.5, 1.5])
    frame = pd.DataFrame(answers).add_prefix("q").assign(total=answers[:, :2].sum(axis=1))
    return labelled(frame, (answers[:, 0] - 2) * (answers[:, 1] - 2) / 2 + answers[:, 2] / 2 - 2, rng)


def sorted_by(*names):
    return lambda rng: independent(rng).sort_values(list(names), kind="stable")


CLEAN = {
    "as drawn": independent,
    "three classes": partial(independent, classes=3),
    "survey answers": discrete,
    "sorted by label": sorted_by("bad"),
    "sorted by a strong input": sorted_by("x0"),
    "sorted by age": sorted_by("age"),
    "sorted by date": sorted_by("day"),
    "sorted by region, then an input": sorted_by("region", "x1"),
    "sorted by label, then an input": sorted_by("bad", "x0"),
}

"""Seeded tables with ties, missing values and weights, as lists of dicts."""

import random

FEATURES = ["smooth", "steps", "flag", "colour", "noise", "twin"]


def random_rows(seed, size, *, classes=2, holes=0.0, weighted=False):
    """`classes=0` gives numeric targets. There are two targets, `y` and `z`, and a weight `w`."""
    rng, rows = random.Random(seed), []
    for _ in range(size):
        row = {
            "smooth": rng.gauss(0, 1),
            "steps": rng.randrange(6) * 1.5,
            "flag": 0.5 * (rng.random() < 0.4),
            "colour": rng.choice("abcde"),
            "noise": round(rng.expovariate(1), 2),
        }
        row["twin"] = -row["steps"]
        signal = row["smooth"] + row["flag"] * row["steps"] / 1.5 + (row["colour"] in "bd")
        for target in "yz":
            level = signal + rng.gauss(0, 1)
            row[target] = "pqrstuv"[int(abs(level)) % classes] if classes else round(level, 1)
        row["w"] = rng.choice([1, 1.5, 2, 3.7]) if weighted else 1
        rows.append(
            {k: None if k in FEATURES and rng.random() < holes else v for k, v in row.items()}
        )
    return rows

"""Write customers_synthetic.csv: a year of 400 invented customers of a shop, who are of four kinds."""

from pathlib import Path

import numpy as np

# The typical value of each column, for each kind of customer.
MEDIANS = {
    "orders": (5, 30, 4, 22),
    "basket": (25, 28, 140, 130),
    "items": (3, 4, 14, 13),
    "visits": (14, 90, 12, 60),
    "days_since_order": (110, 9, 80, 14),
}
KIND_SHARES = (0.4, 0.3, 0.2, 0.1)
CHANNELS = ["app", "store", "web"]
CHANNEL_SHARES = ((0.2, 0.3, 0.5), (0.7, 0.1, 0.2), (0.1, 0.7, 0.2), (0.3, 0.3, 0.4))


def main() -> None:
    random = np.random.default_rng(0)
    lines = [",".join(["customer", "channel", *MEDIANS])]
    for number, kind in enumerate(random.choice(len(KIND_SHARES), 400, p=KIND_SHARES), 1):
        values = [round(medians[kind] * random.lognormal(0, 0.3)) for medians in MEDIANS.values()]
        lines.append(",".join([f"C{number:03}", random.choice(CHANNELS, p=CHANNEL_SHARES[kind]), *map(str, values)]))
    Path(__file__).with_name("customers_synthetic.csv").write_text("\n".join(lines) + "\n", newline="\n")


if __name__ == "__main__":
    main()

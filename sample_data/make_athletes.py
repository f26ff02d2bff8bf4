"""Write athletes_synthetic.csv: made-up results of 45 athletes in eight events, at two kinds of meeting."""

from pathlib import Path

import numpy as np

# For each event: its mean, its deviation, and how it depends on speed, strength and stamina. Faster times are lower.
EVENTS = {
    "sprint": (11.0, 0.26, (-0.9, 0.0, 0.0)),
    "hurdles": (14.6, 0.45, (-0.8, -0.1, 0.0)),
    "long_jump": (7.25, 0.32, (0.8, 0.2, 0.0)),
    "high_jump": (1.98, 0.09, (0.4, 0.6, 0.0)),
    "shot": (14.5, 0.85, (0.2, 0.85, -0.1)),
    "discus": (44.3, 3.4, (0.1, 0.85, -0.1)),
    "javelin": (58.3, 4.8, (0.1, 0.65, 0.1)),
    "mile": (299.0, 12.0, (-0.3, 0.45, -0.7)),
}
NAMES = (
    "Abara Alonso Bakker Berg Bianchi Costa Dahl Diallo Dubois Eze Farkas Fischer Gill Haddad Horvat Ibarra Ito Jansen "
    "Kaya Keane Kim Kovac Laine Lopes Marin Mensah Moreau Nagy Novak Okafor Olsen Park Petrov Quinn Rao Reyes Rossi "
    "Sato Silva Tan Ueda Varga Weber Yilmaz Zhou"
)


def main() -> None:
    random, names = np.random.default_rng(4), NAMES.split()
    is_elite = random.permutation(len(names)) < 18
    talents = random.normal(size=(len(names), 3)) * [0.7, 0.85, 1] + np.outer(is_elite - 0.4, [1.5, 0.9, 0])
    means, deviations, weights = (np.array(each) for each in zip(*EVENTS.values(), strict=True))
    standard = talents @ weights.T + 0.45 * random.normal(size=(len(names), len(EVENTS)))
    points = 6400 + 70 * standard @ [-1, -1, 1, 1, 1, 1, 1, -1]
    ages = 26 + 2 * talents[:, 1] - talents[:, 0] + 2 * random.normal(size=len(names))
    lines = [",".join(["athlete", *EVENTS, "points", "age", "meeting"])]
    for row, name in enumerate(names):
        results = ",".join(f"{result:.2f}" for result in means + deviations * standard[row])
        lines.append(f"{name},{results},{points[row]:.0f},{ages[row]:.0f},{'world' if is_elite[row] else 'national'}")
    Path(__file__).with_name("athletes_synthetic.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

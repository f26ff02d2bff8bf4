"""Writes the synthetic spectra, soils, yields and questionnaire that the guides use. Run it in this folder."""

import numpy as np
import pandas as pd


def spectra(random: np.random.Generator, rows: int = 36) -> pd.DataFrame:
    """Water and protein bands, under an offset and a gain that differ from sample to sample."""
    wavelengths = np.arange(1100, 2200, 10)
    moisture, protein = random.normal(12, 1.5, rows), random.normal(11, 1.2, rows)

    def band(centre: float, width: float) -> np.ndarray:
        return np.exp(-(((wavelengths - centre) / width) ** 2))

    pure = np.outer(moisture, band(1450, 45) + 1.6 * band(1940, 50)) + np.outer(
        protein, band(1510, 35) + band(2060, 40)
    )
    pure = 0.015 * pure + 0.3 * band(1200, 70) + wavelengths / 3000
    measured = pure * random.normal(1, 0.12, (rows, 1)) + random.normal(0, 0.05, (rows, 1))
    table = pd.DataFrame(
        (measured + random.normal(0, 3e-4, pure.shape)).round(4), columns=[f"{at} nm" for at in wavelengths]
    )
    described = {
        "sample": [f"flour {at + 1}" for at in range(rows)],
        "moisture": moisture.round(1),
        "protein": protein.round(1),
    }
    return pd.concat([pd.DataFrame(described), table], axis=1)


def soils(random: np.random.Generator, rows: int = 60) -> pd.DataFrame:
    """Trace elements over three bedrocks. Cadmium and molybdenum are often below the detection limit."""
    typical = {"Cu": 25, "Zn": 70, "Pb": 22, "Cd": 0.4, "Ni": 30, "Cr": 60, "Co": 12, "Mo": 1.2, "U": 2.5}
    enrichment = {
        "basalt": [0.5, 0.1, -0.4, 0, 1.1, 1.2, 0.9, -0.3, -0.7],
        "granite": [-0.5, -0.2, 0.4, -0.2, -0.9, -0.9, -0.8, 0.2, 0.8],
        "shale": [0.2, 0.5, 0.1, 0.9, 0.2, 0, 0, 1.1, 0.3],
    }
    bedrock = np.resize(list(enrichment), rows)
    logs = np.array([enrichment[each] for each in bedrock]) + random.normal(0, 0.25, (rows, 9))
    values = np.exp(logs + random.normal(0, 0.4, (rows, 1))) * list(typical.values())
    table = pd.DataFrame(values, columns=[f"{element}_ppm" for element in typical]).round(2)
    for column, limit in (("Cd_ppm", 0.3), ("Mo_ppm", 0.5)):
        table[column] = table[column].astype(object).mask(table[column] < limit, f"<{limit}")
    return pd.concat(
        [pd.DataFrame({"site": [f"S{at + 1:02}" for at in range(rows)], "bedrock": bedrock}), table], axis=1
    )


def yields(random: np.random.Generator, rows: int = 180) -> pd.DataFrame:
    """A yield curve whose level, slope and curvature wander. The newest day comes first."""
    maturities = {
        "3 Mo": 0.25,
        "6 Mo": 0.5,
        "1 Yr": 1,
        "2 Yr": 2,
        "3 Yr": 3,
        "5 Yr": 5,
        "7 Yr": 7,
        "10 Yr": 10,
        "30 Yr": 30,
    }
    decay = np.array(list(maturities.values())) / 2
    slope = (1 - np.exp(-decay)) / decay
    factors = np.array([4.5, -1.5, 0.5]) + random.normal(0, [0.05, 0.04, 0.07], (rows, 3)).cumsum(axis=0)
    curves = factors @ [np.ones(9), slope, slope - np.exp(-decay)] + random.normal(0, 0.002, (rows, 9))
    table = pd.DataFrame(curves.round(2), columns=list(maturities))
    table.insert(0, "Date", pd.bdate_range("2024-01-02", periods=rows).strftime("%m/%d/%Y"))
    return table[::-1]


def questionnaire(random: np.random.Generator, rows: int = 300) -> pd.DataFrame:
    """Nine statements about a job, rated 1 to 5, on three themes. A 9 is "don't know"."""
    items = "pay_fair pay_rises benefits boss_listens boss_fair boss_helps hours_ok time_off low_stress".split()  # noqa: SIM905
    themes = random.multivariate_normal(np.zeros(3), 0.3 + 0.7 * np.eye(3), rows)
    answers = np.clip(np.round(3.2 + 0.9 * themes.repeat(3, axis=1) + random.normal(0, 0.65, (rows, 9))), 1, 5)
    answers[random.random(answers.shape) < 0.015] = 9
    described = {
        "respondent_id": np.arange(1001, 1001 + rows),
        "contract": np.where(themes[:, 2] + random.normal(0, 1, rows) > 0.6, "part time", "full time"),
        "weight": random.lognormal(0, 0.35, rows).round(2),
    }
    return pd.concat([pd.DataFrame(described), pd.DataFrame(answers.astype(int), columns=items)], axis=1)


if __name__ == "__main__":
    for seed, make in enumerate((spectra, soils, yields, questionnaire)):
        make(np.random.default_rng(seed)).to_csv(f"{make.__name__}_synthetic.csv", index=False)

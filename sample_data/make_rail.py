"""Write rail_synthetic.csv: made-up passenger counts, laid out as Renfe publishes its real ones."""

from pathlib import Path

import numpy as np

HEADER = "CODIGO_ESTACION;NOMBRE_ESTACION;NUCLEO_CERCANIAS;TRAMO_HORARIO;VIAJEROS_SUBIDOS;VIAJEROS_BAJADOS"
# Invented stations: the network, the size, and how much of the traffic is people who live there.
STATIONS = {
    "PLAÇA DEL MIG": ("BARCELONA", 900, 0.10),
    "TORRE D'OFICINES": ("BARCELONA", 620, 0.15),
    "CAMPUS NOU": ("BARCELONA", 340, 0.25),
    "POLÍGON DEL RIU": ("BARCELONA", 160, 0.30),
    "MERCAT VELL": ("BARCELONA", 420, 0.50),
    "PORT PETIT": ("BARCELONA", 210, 0.60),
    "VILA DELS ÀLBERS": ("BARCELONA", 480, 0.80),
    "TURÓ VERD": ("BARCELONA", 300, 0.85),
    "PLATJA LLARGA": ("BARCELONA", 260, 0.90),
    "CAMÍ DEL BOSC": ("BARCELONA", 90, 0.95),
    "PEÑA ALTA": ("MADRID", 380, 0.85),
    "GLORIETA NUEVA": ("MADRID", 700, 0.20),
}


def clock(slot: int) -> str:
    return f"{slot // 2 % 24:02d}:{slot % 2 * 30:02d}"


def main() -> None:
    random, hours, lines = np.random.default_rng(0), np.arange(48) / 2, [HEADER]
    morning, evening, day = (np.exp(-(((hours - at) / width) ** 2)) for at, width in ((7.8, 1.4), (18, 2.2), (14, 6)))
    for code, (name, (network, size, homes)) in enumerate(STATIONS.items(), 90001):
        boarding = random.poisson(size * (homes * morning + 0.7 * (1 - homes) * evening + 0.25 * day))
        leaving = random.poisson(
            size * ((1 - homes) * np.roll(morning, 1) + 0.7 * homes * np.roll(evening, 1) + 0.25 * day)
        )
        for slot in range(48):
            lines.append(f"{code};{name};{network};{clock(slot)} - {clock(slot + 1)};{boarding[slot]};{leaving[slot]}")
    Path(__file__).with_name("rail_synthetic.csv").write_text("\n".join(lines) + "\n", encoding="latin-1")


if __name__ == "__main__":
    main()

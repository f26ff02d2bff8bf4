"""Write the synthetic logs of a pumping station that the monitoring guide uses."""

from pathlib import Path

import numpy as np
import pandas as pd

random = np.random.default_rng(7)


def log(start, rows):
    """Six sensors, read every five minutes, that follow the demand and the weather."""
    demand, weather, *noise = random.normal(size=(8, rows))
    return pd.DataFrame(
        {
            "time": pd.date_range(start, periods=rows, freq="5min").strftime("%Y-%m-%d %H:%M"),
            "flow": 120 + 12 * demand + 2 * noise[0],
            "pressure": 410 - 20 * demand + 4 * noise[1],
            "current": 55 + 5 * demand + noise[2],
            "inlet_temp": 14 + 2 * weather + 0.4 * noise[3],
            "bearing_temp": 48 + 2 * demand + 2 * weather + 0.5 * noise[4],
            "motor_temp": 63 + 3 * demand + 2 * weather + 0.7 * noise[5],
        }
    )


def save(table, name):
    sensors = table.columns[1:]
    table[sensors] = table[sensors].mask(random.random((len(table), len(sensors))) < 0.01)
    table.to_csv(Path(__file__).with_name(name), index=False, float_format="%.2f")


history = log("2025-03-03", 864)
history.loc[400:419, "pressure"] -= 60  # a leak that nobody marked
save(history, "plant_history_synthetic.csv")
today = log("2025-03-10", 288)
today.loc[170:, "bearing_temp"] += 4
save(today, "plant_today_synthetic.csv")

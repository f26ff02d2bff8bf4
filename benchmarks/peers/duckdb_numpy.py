"""DuckDB + numpy, for the rail recipe."""

import duckdb
import numpy as np

from benchmarks.peers import task
from benchmarks.peers.numpy_fit import fit_scores

QUERY = """
    WITH slots AS (
        SELECT TRAMO_HORARIO AS slot, sum(VIAJEROS_SUBIDOS) AS boarded, sum(VIAJEROS_BAJADOS) AS alighted
        FROM read_csv(getvariable('source'), delim = ';', encoding = 'latin-1')
        WHERE NUCLEO_CERCANIAS = 'BARCELONA' GROUP BY slot
    )
    SELECT slot[1:2]::INT * 60 + slot[4:5]::INT AS minutes, boarded, alighted
    FROM slots WHERE minutes < 30 OR minutes >= 270 ORDER BY minutes
"""

# A bound parameter would make DuckDB import pandas.
duckdb.execute("SET VARIABLE source = '{}'".format(task.source.replace("'", "''")))
groups = np.array(duckdb.execute(QUERY).fetchall(), dtype=float)
table = np.column_stack([groups[:, 0], fit_scores(groups[:, 1:], task.k)])
np.savetxt(task.output, table, "%.17g", ",", header=",".join(["MINUTOS", *task.components]), comments="")

"""DuckDB + numpy. DuckDB reads, groups and, for a long table, also scores and writes."""

import duckdb
import numpy as np

from benchmarks.peers import task
from benchmarks.peers.numpy_fit import fit_scores, loadings_of

RAIL_QUERY = """
    WITH slots AS (
        SELECT TRAMO_HORARIO AS slot, sum(VIAJEROS_SUBIDOS) AS boarded, sum(VIAJEROS_BAJADOS) AS alighted
        FROM read_csv(getvariable('source'), delim = ';', encoding = 'latin-1')
        WHERE NUCLEO_CERCANIAS = 'BARCELONA' GROUP BY slot
    )
    SELECT slot[1:2]::INT * 60 + slot[4:5]::INT AS minutes, boarded, alighted
    FROM slots WHERE minutes < 30 OR minutes >= 270 ORDER BY minutes
"""


def score_rail() -> None:
    groups = np.array(duckdb.execute(RAIL_QUERY).fetchall(), dtype=float)
    table = np.column_stack([groups[:, 0], fit_scores(groups[:, 1:], task.k)])
    np.savetxt(task.output, table, "%.17g", ",", header=",".join(["MINUTOS", *task.components]), comments="")


def score_table() -> None:
    query = "FROM read_csv(getvariable('source'))"
    if task.recipe == "by-id":
        query = f"SELECT id, sum(COLUMNS(* EXCLUDE id)) {query} GROUP BY id ORDER BY id"
    duckdb.execute(f"CREATE TABLE loaded AS {query}")
    columns = duckdb.sql("SELECT * EXCLUDE id FROM loaded").fetchnumpy()
    x = np.array(list(columns.values()), dtype=float).T
    mean = x.mean(axis=0)
    x -= mean
    scores = [
        " + ".join(f"{weight:.17e} * {name}" for weight, name in zip(weights, columns, strict=True))
        + f" - {mean @ weights:.17e} AS {component}"
        for weights, component in zip(loadings_of(x, task.k).T, task.components, strict=True)
    ]
    duckdb.sql(f"SELECT id, {', '.join(scores)} FROM loaded").write_csv(task.output)


# A bound parameter would make DuckDB import pandas.
duckdb.execute("SET VARIABLE source = '{}'".format(task.source.replace("'", "''")))
if task.recipe == "rail":
    score_rail()
else:
    score_table()

"""-k cv and --bootstrap give the same tables on a cluster, here one worker process on the loopback address."""

import numpy as np
import pandas as pd
import pytest
from support import correlated, framed, says, write

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_same_tables(pca, blocks_of):
    blocks_of(4000)
    table = framed(correlated(200, 5)).assign(day=pd.date_range("2020-01-01", periods=200))
    table.loc[::20, "x1"] = np.nan
    arguments = ["reduce", write(table), "--missing", "impute", "--robust"]
    pca(*arguments, "-k", "cv", "--bootstrap", 100, "--tables", "here")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        arguments += ["--scheduler", cluster.scheduler_address]
        pca(*arguments, "-k", "cv", "--bootstrap", 100, "--tables", "there")
        says(pca(*arguments, "-k", "auto"), "Cross-validation was left out", "-k cv runs it")
    for name in ("criteria", "intervals", "stability"):
        pd.testing.assert_frame_equal(pd.read_csv(f"there/{name}.csv"), pd.read_csv(f"here/{name}.csv"), atol=1e-7)

"""Made the version-1 models in this folder, and their outputs, with release 0.1.0 (commit 73ffea5).

Never run it with a later release: the point of these files is that they don't change. The inputs are synthetic.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from pca_cli import __version__
from pca_cli.cli.main import main
from pca_cli.core.fitting.decompose import decompose

RECIPES = {
    "plain": ["shops.csv", "--label", "shop"],
    "derived": ["shops.csv", "--derive", "margin = price - cost", "--derive", "m = month(when)", "--prefix", "Dim"],
    "filtered": ["shops.csv", "--filter", "shop != 'a' and price > 0.5", "--drop-time", "slot=12:00-13:00"],
    "grouped": ["shops.csv", "--group-by", "shop,slot", "--agg", "mean", "--agg", "cost=max", "--agg", "cost=min"],
    "key_fitted": ["shops.csv", "--derive", "h = hour(slot)", "--group-by", "h,shop", "--cols", "h,price,cost"],
    "median": ["shops.csv", "--group-by", "shop", "--agg", "median", "--label", "shop", "-k", "1"],
    "pivoted": ["shops.csv", "--group-by", "shop", "--pivot", "slot", "--cols", "price,cost", "--exclude", "cost_8:00"],
    "skip": ["shops.csv", "--missing", "skip", "--variance", "0.9"],
    "drop": ["shops.csv", "--missing", "drop", "-k", "auto"],
    "mean": ["shops.csv", "--missing", "mean", "--convention", "factominer"],
    "error": ["shops.csv", "--missing", "error", "--exclude", "units", "-k", "all"],
    "whitened": ["shops.csv", "--whiten", "-k", "3", "--convention", "prcomp"],
    "sum_log": ["shops.csv", "--row-norm", "sum", "--log", "--scale", "pareto"],
    "l2": ["shops.csv", "--row-norm", "l2", "--scale", "none"],
    "snv_gram": ["wide.csv", "--row-norm", "snv"],
    "transposed": ["genes.csv", "--transpose", "--log"],
    "headerless": ["bare.txt"],
    "european": ["european.csv", "--encoding", "latin-1", "--na", "-999", "--skip-footer", "1"],
    "lanczos": ["square.csv", "--cols", "x*", "-k", "1"],
}


def write_inputs() -> None:
    random = np.random.default_rng(0)

    def signal(rows: int, columns: int) -> np.ndarray:
        return (
            random.normal(size=(rows, 2)) @ random.normal(size=(2, columns)) + random.normal(size=(rows, columns)) / 3
        )

    shops = pd.DataFrame(np.exp(signal(42, 4) / 3).round(3), columns=["price", "units", "cost", "tax"])
    shops.insert(0, "shop", np.resize(list("abcdefg"), 42))
    shops.insert(2, "slot", np.resize(["8:00", "12:30", "19:00"], 42))
    shops["when"] = pd.date_range("2024-01-20", periods=42, freq="3D").strftime("%d/%m/%Y")
    shops.loc[[5, 30], "units"] = np.nan
    shops.to_csv("shops.csv", index=False)
    european = shops.fillna(-999).rename(columns={"price": "précio"}).to_csv(index=False, sep=";", decimal=",")
    Path("european.csv").write_bytes(f"Ventas\n\n{european}Fuente: inventada\n".encode("latin-1"))
    pd.DataFrame(signal(8, 20).round(2)).add_prefix("x").to_csv("wide.csv", index=False)
    pd.DataFrame(np.round(3 * signal(165, 165)).astype(int)).add_prefix("x").to_csv("square.csv", index=False)
    genes = pd.DataFrame(random.poisson(30 * np.exp(signal(12, 6) / 2))).add_prefix("s").add_prefix("g", axis=0)
    genes.rename_axis("gene").to_csv("genes.csv")
    np.savetxt("bare.txt", signal(15, 3), "%.3f")


if __name__ == "__main__":
    assert __version__ == "0.1.0"
    write_inputs()
    decompose.WHOLE_SPECTRUM = decompose.FORMED_MATRIX = 100  # so that a small table takes the Lanczos route
    for name, (data, *options) in RECIPES.items():
        Path(name).mkdir()
        model, scores = f"{name}/model.json", f"{name}/transform.csv"
        assert main(["reduce", data, *options, "-q", "--save-model", model, "-o", "/dev/null"]) == 0
        digits = ["-q", "-m", model, "--precision", "9", "-o"]
        assert main(["transform", data, "--diagnostics", *digits, scores]) == 0
        assert main(["check", data, *digits, f"{name}/check.csv", "--summary", f"{name}/limits.json"]) in (0, 3)
        if name != "lanczos":
            assert main(["reconstruct", scores, *digits, f"{name}/reconstruct.csv"]) == 0
        summary = json.loads(Path(name, "limits.json").read_text())
        Path(name, "limits.json").write_text(json.dumps({key: summary[key] for key in ("t2_limit", "q_limit")}))
    Path("recipes.json").write_text(json.dumps(RECIPES, indent=1))

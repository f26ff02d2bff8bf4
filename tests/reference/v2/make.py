"""Made the version-2 models in this folder, and their outputs, with release 0.2.0 (commit 56f3ff9).

Never run it with a later release: the point of these files is that they don't change. The inputs are synthetic.
"""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from pca_cli import __version__
from pca_cli.cli.main import main

RECIPES = {
    "plain": "shops.csv --label shop",
    "supplementary": "shops.csv --supplementary shop,tax -k 3 --positive tax --prefix Dim",
    "derived": "shops.csv --derive 'margin = price - cost' --derive 'm = month(when)' --exclude cost",
    "filtered": "shops.csv --filter \"shop != 'a' and when > '2024-01-25'\" --drop-time slot=12:00-13:00",
    "grouped": "shops.csv --group-by shop --agg mean --agg cost=max --weights tax --agg tax=sum",
    "pivoted": "shops.csv --group-by shop --pivot slot --cols price,cost",
    "pivot_with_gaps": "sales.csv --group-by day --pivot item --cols amount",
    "pivot_of_means": "sales.csv --group-by day --pivot item --cols amount --agg mean --missing mean",
    "pivot_on_dates": "sales.csv --group-by item --pivot day --cols amount --agg sum",
    "number_keys": "sales.csv --group-by day --pivot size --cols amount --agg sum",
    "number_levels": "sales.csv --categorical size,item",
    "weighted": "shops.csv --weights tax --supplementary shop --convention factominer",
    "fit_on": "shops.csv --fit-on \"shop != 'b'\" --whiten -k 3 --convention prcomp",
    "impute": "shops.csv --missing impute",
    "mean": "shops.csv --missing mean --scale pareto --variance 0.9",
    "drop": "shops.csv --missing drop -k auto",
    "max_missing": "shops.csv --max-missing 0 --missing error -k all",
    "categorical": "shops.csv --categorical shop,slot --missing impute -k 3",
    "robust": "shops.csv --robust",
    "varimax": "shops.csv --rotate varimax --label shop",
    "promax": "wide.csv --rotate promax -k 3",
    "diff": "shops.csv --diff --scale none",
    "clr": "shops.csv --row-norm clr --scale none",
    "log": "shops.csv --row-norm sum --log --log-base 10 --log-offset 0.5",
    "snv": "wide.csv --row-norm snv --savgol 5,2,1 --scale none",
    "msc": "wide.csv --row-norm msc",
    "size_factors": "genes.csv --transpose --row-norm size-factors --log-base 2 --top 8 --scale none",
    "cpm": "genes.csv --transpose --row-norm cpm --log --metadata samples.csv --label group",
    "joined": "shops.csv --metadata regions.csv --on shop --cols price,cost,area",
    "headerless": "bare.txt",
    "european": "european.csv --encoding latin-1 --na -999 --skip-footer 1",
    "annotated": "lab.csv --below-limit 0.5 --ignore-suffix --skip-after-header 1",
    "titled": "titled.csv --skip-rows 2 --file-column source",
    "signs": "money.csv",
    "vectors": "vectors.parquet --cols embedding --scale none -k 3",
    "array": "array.npy --scale none",
    "json_lines": "shops.jsonl",
    "workbook": "shops.xlsx --label shop",
    "spss": "survey.sav",
}


def signal(random: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return random.normal(size=(rows, 2)) @ random.normal(size=(2, columns)) + random.normal(size=(rows, columns)) / 3


def write_shops(random: np.random.Generator) -> None:
    shops = pd.DataFrame(np.exp(signal(random, 30, 4) / 3).round(3), columns=["price", "units", "cost", "tax"])
    shops.insert(0, "shop", np.resize(list("abcde"), 30))
    shops.insert(2, "slot", np.resize(["8:00", "12:30", "19:00"], 30))
    shops["when"] = pd.date_range("2024-01-20", periods=30, freq="3D").strftime("%d/%m/%Y")
    shops.loc[[5, 22], "units"] = np.nan
    shops.to_csv("shops.csv", index=False)
    shops.to_json("shops.jsonl", orient="records", lines=True)
    shops.to_excel("shops.xlsx", index=False)
    Path("regions.csv").write_text("shop,area\na,12\nb,31\nc,18\nd,44\ne,9\n")
    european = shops.fillna(-999).rename(columns={"price": "précio"}).to_csv(index=False, sep=";", decimal=",")
    Path("european.csv").write_bytes(f"Ventas\n\n{european}Fuente: inventada\n".encode("latin-1"))
    Path("titled.csv").write_text("Shops\nA synthetic table\n" + shops[:12].to_csv(index=False))
    money = {"price": (shops["price"] * 900).map("${:,.2f}".format), "tax": (shops["tax"] * 9).map("{:.1f}%".format)}
    pd.DataFrame(money | {"cost": shops["cost"]})[:12].to_csv("money.csv", index=False)
    lab = {
        "lead": ["<0.8" if each < 0.8 else each for each in shops["price"]],
        "zinc": shops["cost"].map("{} b".format),
    }
    header, *rows = pd.DataFrame(lab | {"iron": shops["tax"]})[:12].rename_axis("site").to_csv().splitlines()
    Path("lab.csv").write_text("\n".join([header, "Method:,5,2,7", *(f"s{row}" for row in rows)]) + "\n")


def write_other_inputs(random: np.random.Generator) -> None:
    sales = pd.MultiIndex.from_product([pd.date_range("2024-03-01", periods=8), list("wxyz")], names=["day", "item"])
    sales = sales.to_frame(index=False).assign(
        size=np.resize(["1.0", "1.50", "2"], 32), amount=np.exp(random.normal(size=32)).round(2)
    )
    sales.drop([3, 9]).to_csv("sales.csv", index=False)
    pd.DataFrame(5 + signal(random, 9, 14).round(2)).add_prefix("x").to_csv("wide.csv", index=False)
    counts = random.poisson(30 * np.exp(signal(random, 12, 6) / 2))
    pd.DataFrame(counts).add_prefix("s").add_prefix("g", axis=0).rename_axis("gene").to_csv("genes.csv")
    Path("samples.csv").write_text("sample,group\n" + "".join(f"s{at},{'ab'[at % 2]}\n" for at in range(6)))
    np.savetxt("bare.txt", signal(random, 15, 3), "%.3f")
    vectors = signal(random, 12, 6).astype(np.float32)
    np.save("array.npy", vectors)
    pd.DataFrame({"doc": list("abcdefghijkl"), "embedding": list(vectors)}).to_parquet("vectors.parquet")
    ratings = pd.DataFrame(np.clip(3 + signal(random, 20, 4).round(), 1, 5)).add_prefix("q")
    pyreadstat.write_sav(ratings, "survey.sav", variable_value_labels={"q0": {1: "never", 5: "always"}})


def save(name: str, data: str, options: list[str]) -> None:
    Path(name).mkdir()
    model, scores = f"{name}/model.json", f"{name}/transform.csv"
    assert main(["reduce", data, *options, "-q", "--save-model", model, "-o", os.devnull]) == 0
    joined = options[options.index("--metadata") :][:2] if "--metadata" in options else []
    digits = ["-q", "-m", model, "--precision", "9", "-o"]
    assert main(["transform", data, *joined, "--diagnostics", *digits, scores]) == 0
    assert main(["check", data, *joined, *digits, f"{name}/check.csv", "--summary", f"{name}/limits.json"]) in (0, 3)
    assert main(["reconstruct", scores, *digits, f"{name}/reconstruct.csv"]) == 0
    summary = json.loads(Path(name, "limits.json").read_text())
    Path(name, "limits.json").write_text(json.dumps({key: summary[key] for key in ("t2_limit", "q_limit")}))
    if "--supplementary" in options:
        for table in ("columns", "supplementary", "centroids"):
            assert main(["show", model, "--table", table, "-o", f"{name}/{table}.csv"]) == 0


if __name__ == "__main__":
    assert __version__ == "0.2.0"
    generator = np.random.default_rng(0)
    write_shops(generator)
    write_other_inputs(generator)
    commands = {name: shlex.split(command) for name, command in RECIPES.items()}
    for name, (data, *options) in commands.items():
        save(name, data, options)
    Path("recipes.json").write_text(json.dumps(commands, indent=1))

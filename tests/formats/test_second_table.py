"""--metadata: its keys, its encoding, and the personal details that it may hold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import correlated, fault, framed, says, write

PEOPLE = ["Annika", "Bartek", "Chidi", "Dolores"]
VISITS = framed(correlated(24, 3)).set_axis([f"v{at}" for at in range(24)]).rename_axis("visit").reset_index()
OUTPUTS = ("--save-model", "m.json", "--report", "r.html", "--summary", "s.json")


def everything_written(run):
    return run.out + run.err + "".join(Path(name).read_text("utf-8") for name in OUTPUTS[1::2])


def test_emails_stay_out_of_the_model_and_the_report(pca):
    options = ("reduce", fault("visits.csv"), "--metadata", fault("people.csv"), "--keep", "none")
    assert "example.org" not in everything_written(pca(*options, *OUTPUTS))
    pca(*options, "--supplementary", "email", "--save-model", "m.json")
    assert "ann@example.org" in Path("m.json").read_text()


def test_personal_details_that_repeat_with_each_visit(pca):
    sheet = VISITS[["visit"]].assign(
        patient_name=PEOPLE * 6,
        reach=[f"{name}@example.org" for name in PEOPLE] * 6,
        call=[f"(020)7946-095{at}" for at in range(4)] * 6,
        born=["1971-02-03", "1982-03-04", "1993-04-05", "1964-05-06"] * 6,
        remark=[f"Confidential{at}" for at in range(24)],
        arm=["placebo", "active", "active"] * 8,
    )
    run = pca("reduce", write(VISITS), "--metadata", write(sheet, "sheet.csv"), "--keep", "none", *OUTPUTS)
    written = everything_written(run)
    assert [text for text in (*PEOPLE, "7946-095", "1971-02", "Confidential") if text in written] == []
    assert "placebo" in Path("m.json").read_text()


def test_a_joined_column_does_not_name_the_rows(pca):
    data = framed(np.vstack((correlated(29, 3), [90, 90, 90]))).assign(id=range(30))
    sheet = pd.DataFrame({"id": range(30), "who": [f"Person{at}" for at in range(30)]})
    run = pca("reduce", write(data), "--metadata", write(sheet, "p.csv"), "--on", "id", "--keep", "none", *OUTPUTS)
    assert "Person29" not in everything_written(run)


@pytest.mark.parametrize(("data", "sheet"), [("latin-1", "utf-8"), ("utf-8", "latin-1"), ("utf-8", "utf-16")])
def test_each_table_has_its_own_encoding(pca, data, sheet):
    table = VISITS.assign(visit=VISITS["visit"] + "é")
    write(table.to_csv(index=False).encode(data))
    write(table[["visit"]].assign(town="Málaga").to_csv(index=False).encode(sheet), "sheet.csv")
    options = ("reduce", "data.csv", "--encoding", data, "--metadata", "sheet.csv")
    says(pca(*options, status=1), f"--metadata-encoding {sheet}")
    assert set(pca(*options, "--metadata-encoding", sheet).cells["town"]) == {"Málaga"}


def test_the_key_is_in_another_column(pca):
    sheet = fault("metadata-key-second-column.sheet.csv")
    options = ("reduce", fault("metadata-key-second-column.csv"), "--transpose", "--metadata", sheet)
    says(pca(*options, status=1), "give --on sample.")
    assert list(pca(*options, "--on", "sample").cells["diet"]) == list("xyxyxy")
    sheet = write(pd.DataFrame({"arm": [f"a{at}" for at in range(24)], "code": VISITS["visit"]}), "sheet.csv")
    says(pca("reduce", write(VISITS), "--metadata", sheet, status=1), "give --on visit=code.")
    pca("reduce", "data.csv", "--metadata", sheet, "--on", "visit=code")

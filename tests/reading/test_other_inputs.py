"""Less usual inputs of the kinds that the guessing rules are meant for."""

import numpy as np
import pytest
from support import close, correlated, framed, full_svd, says, write

VALUES = (correlated(40, 5) * 4 + 20).round(2)
ROWS = framed(VALUES).to_csv(index=False, header=False)


def test_a_header_of_doses_is_asked_about_though_one_row_happens_to_rise(pca):
    says(
        pca("reduce", write(f"0.5,1,2,4,8\n{ROWS[: ROWS.index(chr(10)) + 1]}7,9,20,21,30\n{ROWS}"), status=1),
        "--header",
    )


def test_column_numbers_in_brackets_above_the_names(summarised):
    run = summarised("reduce", write(f"(1),(2),(3),(4),(5)\na,b,c,d,e\n{ROWS}"))
    assert run.summary["columns"] == [*"abcde"]


def test_a_trait_called_length_is_a_sample(pca):
    table = framed(VALUES).set_axis(["Length", "Width", "Depth", "Mass", "Girth"], axis=1)
    table.insert(0, "fish", [f"f{at}" for at in range(len(table))])
    close(pca("reduce", write(table), "--transpose").scores, full_svd(VALUES.T)[2])


@pytest.mark.parametrize(("opening", "sep", "closing"), [("[", "; ", "]"), ("[", ";", "]"), ("[[", ", ", "]]")])
def test_vectors_as_columns_and_as_batches(pca, opening, sep, closing):
    rows = (f"d{at}\t{opening}{sep.join(map(str, row))}{closing}\n" for at, row in enumerate(VALUES.tolist()))
    close(pca("reduce", write("doc\tv\n" + "".join(rows), "data.tsv")).scores, full_svd(VALUES)[2])


@pytest.mark.parametrize(("last", "status"), [("47.000", 0), ("47", 1)])
def test_a_late_whole_number_among_three_decimals(pca, last, status):
    values = np.random.default_rng(0).uniform(1, 99, (9000, 20))
    text = framed(values).to_csv(index=False, sep="\t", float_format="%.3f") + "12.000\t" * 19 + f"{last}\n"
    pca("reduce", write(text, "data.tsv"), "-o", "scores.npy", status=status)

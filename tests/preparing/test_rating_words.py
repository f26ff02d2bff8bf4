"""--levels: ratings in words give the result of the same ratings in numbers."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, fault, full_svd, says, write

import pca_cli

OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
LEVELS = ["--levels", ",".join(OFTEN)]


def ratings(rows=80):
    return pd.DataFrame((correlated(rows, 4) + 3).round().clip(1, 5).astype(int), columns=list("abcd"))


def in_words(numbers, words=OFTEN):
    return numbers.map(lambda number: words[number - 1])


def test_the_file_of_ratings(pca):
    numbers = pd.read_csv(fault("likert-words.csv")).map(OFTEN.index).to_numpy(float)
    close(pca("reduce", fault("likert-words.csv"), *LEVELS).scores, full_svd(numbers)[2])
    says(pca("reduce", fault("likert-words.csv"), status=1), "--levels")


@pytest.mark.parametrize(
    "words",
    [
        OFTEN,
        ["None", "Mild", "Moderate", "Severe", "Worst"],
        ["1 - Not at all", "2", "3", "4", "5 - Very much"],
        ["No, never", "Ça dépend", "Don't know", "Yes, at times", "Yes, always"],
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_any_words_in_any_case_and_format(pca, words, suffix):
    numbers, path = ratings(), "data" + suffix
    data = in_words(numbers, words).assign(note=["Never mind", "fine"] * 40)
    data["a"], data["b"] = data["a"].str.upper(), " " + data["b"].str.lower()
    getattr(data, {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[suffix])(path, index=False)
    scale = ",".join(f'"{word}"' if "," in word else word for word in words)
    run = pca("reduce", path, "--levels", scale, "-k", "all", "--save-model", "m.json")
    close(run.scores, full_svd(numbers.to_numpy(float), 4)[2])
    assert list(run.table["note"]) == list(data["note"])
    close(pca("transform", write(data[:1], "one.csv"), "-m", "m.json").scores, run.scores[:1])
    close(pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table[list("abcd")], numbers)


def test_two_scales_gaps_and_expressions(pca):
    numbers, agree = ratings(), ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    data = in_words(numbers[["a", "b"]]).join(in_words(numbers[["c", "d"]], agree))
    for frame in (data, numbers := numbers.astype(object)):
        frame.loc[[3, 5, 9], "c"] = ["", "N/A", "Don't know"]
    options = ["--na", "Don't know", "--derive", "d = 6 - d", "--filter", "a > 1", "--missing", "mean"]
    run = pca("reduce", write(data), *LEVELS, "--levels", ",".join(agree), *options)
    close(run.scores, pca("reduce", write(numbers), *options).scores)
    says(run, "Never is 1, Rarely is 2", "in a, b", "in c, d")


@pytest.mark.parametrize("row", [2, 2900])
def test_another_word_is_refused_with_its_place_and_fixes_that_work(pca, blocks_of, row):
    blocks_of(2000)
    data = in_words(ratings(3000))
    data.loc[row, "c"] = "Seldom"
    run = pca("reduce", write(data), *LEVELS, status=1)
    says(run, f'line {row + 2}, column "c"', '"Seldom" is not in --levels', "--na", "--exclude c")
    assert np.isnan(pca("reduce", "data.csv", *LEVELS, "--na", "Seldom").scores[row]).all()
    assert list(pca("reduce", "data.csv", *LEVELS, "--exclude", "c").table["c"]) == list(data["c"])


def test_a_word_left_out_of_the_list_is_refused(pca):
    run = pca("reduce", write(in_words(ratings())), "--levels", "Never,Rarely,Often,Always", status=1)
    says(run, '"Sometimes" is not in --levels')


def test_a_label_keeps_its_words(pca):
    data = in_words(ratings())
    assert list(pca("reduce", write(data), *LEVELS, "--label", "a").table["a"]) == list(data["a"])


def test_a_column_with_other_words_keeps_them_if_cols_passes_it_over(pca):
    data = in_words(ratings()).assign(gym=["Never", "Often", "Daily", "Never"] * 20)
    assert list(pca("reduce", write(data), *LEVELS, "--cols", "a:d").table["gym"]) == list(data["gym"])


def test_words_that_no_column_has(pca):
    path = write(in_words(ratings()))
    says(pca("reduce", path, "--levels", "Nie,Selten,Oft", status=1), "no column", '"Often"')
    for scale in ("Never", "Never,never", "Never,,Often"):
        says(pca("reduce", path, "--levels", scale, status=2), "two different words")


def test_words_that_two_scales_number_differently(pca):
    data = in_words(ratings()).assign(e=["Never", "Always"] * 40, f=["Never", "Daily", "Always", "Daily"] * 20)
    says(pca("reduce", write(data), *LEVELS, "--levels", "Never,Daily,Always"), '"e" fit more than one --levels')


def test_from_python_with_a_list_of_words():
    numbers = ratings()
    scores = pca_cli.PCA(levels=OFTEN).fit_transform(in_words(numbers).astype("category"))
    close(scores, full_svd(numbers.to_numpy(float))[2])


def test_ratings_that_are_left_out_beside_a_number_get_a_warning(pca):
    data = in_words(ratings()).assign(age=np.random.default_rng(0).normal(40, 9, 80))
    data.loc[3, "b"], data["c"] = "Prefer not to say", data["c"].replace("Never", "Rarely")
    says(pca("reduce", write(data)), "warning: Left out as text: 4 columns", "--levels")
    says(pca("reduce", write(data), "-k", 3, status=1), "--levels")
    assert "give them to --levels" not in pca("reduce", write(data), *LEVELS, "--na", "Prefer not to say").err
    measures = pd.DataFrame(correlated(80, 4), columns=list("wxyz"))
    assert "--levels" not in pca("reduce", write(data.join(measures))).err


def test_a_rating_in_a_named_column_points_to_levels(pca):
    says(pca("reduce", write(in_words(ratings())), "--cols", "a,b", status=1), "is not a number", "--levels")

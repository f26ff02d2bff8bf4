"""Putting a saved model to use: its recipe, with what this run's options change."""

import os
from typing import Any

from pca_cli import model_file
from pca_cli.engine.pipeline import Recipe
from pca_cli.errors import UsageError
from pca_cli.model_file import Model
from pca_cli.options import ReadOptions
from pca_cli.table.rows import ShapeSpec
from pca_cli.workflows.session import Session


def model_from(given: Any) -> Model:
    if isinstance(given, Model):
        return given
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"Give a model or the path of one, not a {type(given).__name__}.")
    return model_file.load(os.fspath(given))


def saved_recipe(session: Session, model: Model) -> Recipe:
    given, added = ReadOptions.from_keywords(session.options), ShapeSpec.from_keywords(session.options)
    overrides = given.given()
    # One mark that is given displaces the saved pair, which it might contradict.
    saved = (
        model.read.replace(decimal=None, thousands=None) if {"decimal", "thousands"} & set(overrides) else model.read
    )
    shape = model.shape.replace(filter=(), drop_time=()) if session.options.get("no_filter") else model.shape
    shape = shape.replace(
        filter=shape.filter + added.filter,
        drop_time=shape.drop_time + added.drop_time,
        missing=added.missing or shape.missing,
    )
    overrides["na"] = saved.na + given.na  # dropping a saved mark would turn it back into a number
    return Recipe(saved.replace(**overrides), shape, model.detected, model.columns)

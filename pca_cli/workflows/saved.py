"""Putting a saved model to use: its recipe, with what this run's options change."""

import os
from dataclasses import fields, replace
from typing import Any

from pca_cli import model_file
from pca_cli.errors import UsageError
from pca_cli.model_file import Model
from pca_cli.specs import ReadSpec, ShapeSpec, pick
from pca_cli.table.pipeline import Recipe
from pca_cli.workflows.session import Session


def model_from(given: Any) -> Model:
    if isinstance(given, Model):
        return given
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"Give a model or the path of one, not a {type(given).__name__}.")
    return model_file.load(os.fspath(given))


def saved_recipe(session: Session, model: Model) -> Recipe:
    given, added = pick(ReadSpec, session.options), pick(ShapeSpec, session.options)
    overrides = {
        member.name: value for member in fields(given) if (value := getattr(given, member.name)) not in (None, ())
    }
    # One mark that is given displaces the saved pair, which it might contradict.
    saved = (
        replace(model.read, decimal=None, thousands=None) if {"decimal", "thousands"} & set(overrides) else model.read
    )
    shape = replace(model.shape, filter=(), drop_time=()) if session.options.get("no_filter") else model.shape
    shape = replace(
        shape,
        filter=shape.filter + added.filter,
        drop_time=shape.drop_time + added.drop_time,
        missing=added.missing or shape.missing,
    )
    overrides["na"] = saved.na + given.na  # dropping a saved mark would turn it back into a number
    return Recipe(replace(saved, **overrides), shape, model.learned, model.columns)

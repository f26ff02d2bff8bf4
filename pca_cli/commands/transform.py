"""pca transform: score new rows with a saved model."""

from pca_cli.commands.common.account import account_for_rows, describe_input, judge_gaps, summarise
from pca_cli.commands.common.filling import filling_gatherers, warn_of_filling
from pca_cli.commands.common.fitting import components_of
from pca_cli.commands.common.plotting.drawing import chosen_axes, draw, findings_of
from pca_cli.commands.common.plotting.plot_sample import Sampler
from pca_cli.commands.common.run import Call, open_run
from pca_cli.commands.common.scoring import Scorer, fit_summary, write_scores
from pca_cli.model.loading import model_from
from pca_cli.recipe.recipe import Recipe, apply_recipe
from pca_cli.table.columns import Columns


def transform(call: Call) -> tuple[Recipe, Columns]:
    options, model = call.options, model_from(call.options.saved.model)
    fit, recipe = model.fit, model.recipe.for_new_rows(options)
    with open_run(call, recipe.reading(options.join)._replace(live=True)) as run:
        dataset = apply_recipe(run.reader, recipe, run.pass_through())
        columns, prefix = dataset.columns, model.prefix if options.output.prefix is None else options.output.prefix
        components, sampler = components_of(fit, columns.fitted, prefix), Sampler(fit, chosen_axes(run, fit.k), columns)

        scorer = Scorer(fit, recipe.missing, single_precision=recipe.select.single_precision)
        gatherers = filling_gatherers(fit, recipe.missing, columns)
        if run.out.draws:
            gatherers["sample"] = sampler.gather
        written, totals = write_scores(run, dataset, scorer, components, gatherers)

        describe_input(run, recipe.steps, columns)
        judge_gaps(run, recipe.missing, columns)
        warn_of_filling(run, fit, columns, totals.get("filling"))
        entries = account_for_rows(run, recipe.steps, [], written)
        if run.out.draws:
            points = sampler.points(totals["sample"])
            draw(run, findings_of(run, recipe.steps, entries, components, points, fitted_rows=fit.rows))
        run.out.publish(run.say, summarise(run, recipe.steps, columns, fit_summary(fit, components), written))
        return recipe, columns

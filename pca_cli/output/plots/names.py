"""Which plots each command draws."""

_PLOTS = {
    "reduce": ("variance", "scores", "biplot", "loadings", "directions", "reconstruction", "outliers"),
    "transform": ("scores",),
    "check": ("scores", "outliers"),
    "evaluate": ("variance", "scores", "loadings", "confusion", "decision"),
}


def plot_names(command: str) -> tuple[str, ...]:
    return _PLOTS[command]

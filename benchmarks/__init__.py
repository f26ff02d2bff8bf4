"""Times `pca` beside the scripts that it replaces. Run `python -m benchmarks --help`."""

from pca_cli.cli.main import run

run()

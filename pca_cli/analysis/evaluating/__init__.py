"""What `pca evaluate` measures: how well the components predict a class or a number, and which neighbours they keep."""

"""The file formats. Each yields its cells and what the file declares, and guesses nothing."""

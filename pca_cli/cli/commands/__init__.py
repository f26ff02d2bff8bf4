"""One file for each command. A command imports its work only when it runs, so that --help stays quick."""

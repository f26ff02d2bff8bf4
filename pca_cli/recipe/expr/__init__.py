"""The expressions of --derive, --filter and --fit-on."""

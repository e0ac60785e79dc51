"""The command line. Commands import the API only when they run, to keep `--help` quick."""

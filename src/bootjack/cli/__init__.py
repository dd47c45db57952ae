"""The command line. Heavy libraries are imported lazily, to keep --help quick."""

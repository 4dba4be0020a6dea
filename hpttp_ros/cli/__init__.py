"""The `hpttp` command, one verb a file.

A verb has `add_arguments(parser)` and `run(args)`, and its docstring is its help. Every verb is imported to print the
help, so each imports what is slow to load inside `run`. Modules whose names start with `_` are not verbs.
"""

"""A batch is an archive of programs to run on another machine.

Each program has a folder with its files and a `command.json`. `run` at the top runs them all.
"""

"""The `unguess` command: options in, library call, summary out."""

import atexit
import gc
from importlib import import_module
from pkgutil import iter_modules

from unguess.cli import commands
from unguess.cli.app import app

for _module in iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    # Imports and compiling make millions of lasting objects, which the collector would search again and again.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app(prog_name="unguess")

"""Make a language model better at games from its own reasoning, and see whether it really improved."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that `cotloop --help` pays for none of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

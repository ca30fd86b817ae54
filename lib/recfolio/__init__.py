"""Evaluating recommenders beyond accuracy. ``__all__`` has the documented names."""

import lazy_loader

from recfolio.released import keep_old_paths

keep_old_paths()

# Each name is imported when it is first used, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

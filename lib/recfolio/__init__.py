"""Evaluating recommenders beyond accuracy. ``__all__`` has the documented names.

To read the paper's algorithms and equations, start at ``recfolio.core``.
"""

import lazy_loader

# Each name is imported when it is first used, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

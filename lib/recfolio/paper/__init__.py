"""The study of Corona Pampín, Jerbi and O'Mahony (2015): protocols, published numbers, claims."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

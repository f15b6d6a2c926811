"""A database-backed MIDI corpus service. `__init__.pyi` lists its public names."""

from lazy_loader import attach_stub

# Each is imported on first use: tokenizing needs no SQL, and queries need no Numba.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)

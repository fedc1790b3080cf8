"""The library. It loads no user interface, and each name is imported only when it is first used.

__init__.pyi lists the names, for this loader and for editors alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

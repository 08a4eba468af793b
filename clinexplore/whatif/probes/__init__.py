"""The same note about another patient. Each file here sets a `PROBE`, which says what to edit and what to say of it.

What-if gives each a button and shows its result, so a new probe takes no other change.
"""

from importlib import import_module
from pkgutil import iter_modules

from clinexplore.whatif.probing import Probe

PROBES: dict[str, Probe] = {own.name: import_module(f"{__name__}.{own.name}").PROBE for own in iter_modules(__path__)}

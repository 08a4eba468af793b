"""Age, vital signs and labs, as spans of the note with values in standard units.

>>> from clinexplore.notes.note import read_note
>>> used = find_measurements(read_note("78M, T 101.3 F, Cr 2.9 from 1.1.")).used
>>> {name: measurement.value for name, measurement in used.items()}
{'age': 78.0, 'temperature': 38.5, 'creatinine': 2.9}
"""

from clinexplore.notes.measurements.editing import with_value
from clinexplore.notes.measurements.quantities import QUANTITIES, Quantity, Range
from clinexplore.notes.measurements.reader import find_measurements
from clinexplore.notes.measurements.results import Measurement, Measurements, UnclearValue

__all__ = [
    "QUANTITIES",
    "Measurement",
    "Measurements",
    "Quantity",
    "Range",
    "UnclearValue",
    "find_measurements",
    "with_value",
]

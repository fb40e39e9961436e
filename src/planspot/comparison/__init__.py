"""The Python interface for revisions: `compare` and `Comparison`."""

from planspot.comparison.comparison import Comparison, ComparisonOutputs, compare
from planspot.comparison.transfer import CarriedCorrections

__all__ = ["CarriedCorrections", "Comparison", "ComparisonOutputs", "compare"]

"""Procedural generation of labelled floor plans in many drafting styles."""

from planspot.generator.assembly import transfer_labels
from planspot.generator.building import BUILDINGS
from planspot.generator.library import SymbolLibrary
from planspot.generator.plan import generate, generate_with_truth
from planspot.generator.sheets.sets import generate_set

__all__ = ["BUILDINGS", "SymbolLibrary", "generate", "generate_set", "generate_with_truth", "transfer_labels"]

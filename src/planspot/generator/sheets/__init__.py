"""Whole sheets and sets of sheets: plans beside the other views that a set holds, with known truth."""

import pytest

from planspot.analysis import parse_level


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Ground floor plan 1:100", [0]),
        ("2 FIRST FLOOR PLAN", [1]),
        ('Level 02 - 1/8" = 1\'-0"', [2]),
        ("A-101 Level 3", [3]),
        ("Level 3 - 1", [3]),
        ("Level -1", [-1]),
        ("Basement 2", [-2]),
        ("地下一层平面图", [-1]),
        ("План 2-го этажа", [2]),
        ("Grundriss 1. OG", [1]),
        ("Plan du 1er étage", [1]),
        ("PAVIMENTO TIPO (1º AO 6º ANDAR)", [1, 2, 3, 4, 5, 6]),
        ("Typical floor 2-5", [2, 3, 4, 5]),
        ("TYPICAL FLOOR PLAN (2ND TO 4TH)", [2, 3, 4]),
        ("Second to fourth floor", [2, 3, 4]),
        ("2nd, 3rd & 5th floor plan", [2, 3, 5]),
        ("Ground to 2nd floor plan", [0, 1, 2]),
        ("九至十二层平面图", [9, 10, 11, 12]),
        ("PLANTA BAIXA", []),
        ("PLANTA 1:50", []),
        ("Floor plan 2", []),
        ("1 FLOOR PLAN", []),
        ("3 BEDROOM FLOOR PLAN", []),
        ("Floor plan 12-05-2024", []),
        ("Floors 1 to 999", []),
        ("FLOOR PLAN 1-100", []),
        ("Ground floor plan 1-50", [0]),
        ("Typical floors 1-50", list(range(1, 51))),
        ("LEVEL 1 - 2 BED UNIT", [1]),
        ("LEVEL 2 - 10 MAIN STREET", [2]),
        ("LEVEL 2 - 4 ELECTRICAL PLAN", [2, 3, 4]),
    ],
)
def test_parse_level_returns_floor_numbers(title, expected):
    assert list(parse_level(title).numbers) == expected


@pytest.mark.parametrize(
    ("left", "right", "is_same", "is_different"),
    [
        ("First floor plan", "1st floor lighting", True, False),
        ("Levels 2 to 5", "Level 3 ceiling plan", True, False),
        ("Ground floor", "First floor", False, True),
        ("Upper floor", "Lower floor", False, True),
        ("План на отм. +3.300", "План на отм. 0.000", False, True),
        ("Block A level 1", "Block B level 1", False, True),
        ("Level 1", "Furniture plan", False, False),
    ],
)
def test_level_comparison_needs_both_titles(left, right, is_same, is_different):
    left, right = parse_level(left), parse_level(right)
    assert (left.is_same(right), left.is_different(right)) == (is_same, is_different)

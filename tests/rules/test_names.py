from pathlib import Path

import pytest
from sketches import Sketch

import planspot
from planspot.core import PlanspotError, Taxonomy
from planspot.rules import NameTable
from planspot.storage import write_rows

LAYERS = {
    "wall": "A-WALL-CONC S-WALL-HATCH A-WALL-TPTN Muros PAREDE CLOISONS Außenwände MURATURA Binnenmuur Стены"
    " ŚCIANY DUVAR 墙体 間仕切壁 벽체 Yttervägg qiang A-G25-M A-EF_25_10-M A-21----E- site|A-WALL plan$0$WALLS IWALLE",
    "door": "A-DOOR-FRAM A-DOOR-GLAZ A-DOOR-____-OTLN DOOR_FIRE Puertas PORTAS Türen Deuren ДВЕРИ Drzwi KAPI 门 ドア 문"
    " Dører men A-Ss_25_30_20-M ＤＯＯＲ Ｄoors01",
    "window": "A-GLAZ-SILL Ventanas Janelas Fenêtres FENSTER Finestre Окна Okna PENCERE 窗 窓 Fönster PlanWinSec",
    "door|window": "Doors&Windows 门窗 Esquadrias Menuiseries 建具 창호",
    "window|door": "WINDOW",
    "curtain_wall": "CURTWALL A-WALL-GLAZ A-GLAZ-CWMG 幕墙",
    "column": "COLUMN A-COLU Pilares Stützen Колонны KOLON 柱 기둥 A280",
    "stair": "A-G23-M2_Stair S-STRS-LINE Escaleras Treppen Лестницы MERDİVEN 楼梯 階段",
    "escalator": "A-STRS-ESCL Rolltreppe 自动扶梯",
    "axis": "DOTE S-GRID-IDEN Ejes V_ACHSEN Оси 轴线 通り芯 ColumnGrid",
    "dimension": "PUB_DIM Cotas Bemaßung Размеры WALL-DIMS 寸法",
    "label": "A-DOOR-IDEN WINDOW_TEXT DoorTags 门窗编号 문자 DIM_LEAD",
    "other": "E-LITE-WALL Defpoints A-CLNG-GRID Elevation-Doors C-TOPO",
    "unscored": "A-GENM A-DETL-HDLN",
    None: "0 Layer1 INDOOR OUTDOOR Wallpaper Struktur COLOUR Window_Seat 阀门 창고 Doorsnede WOMEN Import",
}
BLOCKS = {
    "$DorLib2D$00000001": "door",
    "$TCHSYS$WIN2D": "window",
    "M0921": "door",
    "Single-Flush - 36 x 84-315011-STAIR PLAN": "single_door",
    "Puerta corrediza": "sliding_door",
    "Base Cabinet-Double Door": "cabinet",
    "Toilet - Wall Mounted": "toilet",
    "Door-Opening - 36 x 84": "other",
    "门 - 洞口": "other",
    "Pipe-Column": "steel_column",
    "Door Tag": "label",
    "双人床": "bed",
    "A$C4F2A11B0": None,
    "First floor": None,
}


def format_match(table, class_match):
    return class_match and class_match.format_classes(table.taxonomy)


@pytest.mark.parametrize("expected", LAYERS)
def test_match_layer_built_in_names_give_expected_classes(expected):
    table, names = NameTable.default(), LAYERS[expected].split()
    assert {name: format_match(table, table.match_layer(name)) for name in names} == dict.fromkeys(names, expected)


def test_match_block_built_in_names_give_expected_classes():
    table = NameTable.default()
    assert {name: format_match(table, table.match_block(name)) for name in BLOCKS} == BLOCKS


def test_default_loads_every_built_in_row():
    rows = (Path(__file__).parents[2] / "src/planspot/rules/names.csv").read_text(encoding="utf-8").splitlines()
    assert len(NameTable.default().rules) == len(Taxonomy.default()) + len(rows) - 1


def test_default_custom_taxonomy_keeps_standard_layers_and_applicable_rules():
    table = NameTable.default(Taxonomy.from_dict({"door": {}, "pump": {"layer": "M-PUMP"}, "other": {}}))
    assert [format_match(table, table.match_layer(name)) for name in ("m-pump", "Puertas", "Muros")] == [
        "pump",
        "door",
        None,
    ]


def test_match_layers_and_blocks_return_one_row_per_name_plus_sentinel():
    sketch = Sketch()
    sketch.add_symbol("WC 1", "门窗", 0, 0)
    sketch.add_symbol("B7", "L1", 0, 0)
    table, drawing = NameTable.default(), sketch.build_drawing()
    assert table.match_layers(drawing).choices.sum(1).tolist() == [2, 0, 0]
    assert table.match_blocks(drawing).choices[:-1, table.taxonomy.index("fixture")].tolist() == [True, False]
    assert table.match_blocks(drawing).kind.tolist() == [table.taxonomy.kinds.index("toilet"), -1, -1]


CLEAN = "layer,class\nA-WALL,column\n{0},door|window\nX-*,single_door\nA-DOOR,\n7,unscored\n"


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        (CLEAN, "utf-8", "Öffnungen"),
        (CLEAN, "utf-8-sig", "外墙线"),
        (CLEAN.replace(",", "\t"), "utf-16", "Öffnungen"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "cp1252", "Öffnungen außen"),
        (CLEAN.replace(",", ";"), "cp1251", "Наружные проёмы"),
        (CLEAN, "gbk", "一层平面洞口"),
        (CLEAN.upper().replace("_", " "), "utf-8", "Öffnungen"),
        ("Our layers, 2024\n\n" + CLEAN.replace("\n", "\n,\n\n").replace(",", " , "), "utf-8", "Öffnungen"),
    ],
    ids=["clean", "bom", "unicode-text", "european", "russian", "chinese", "capitals", "title-and-gaps"],
)
def test_load_any_encoding_or_separator_overrides_built_in_rules(tmp_path, text, encoding, name):
    (tmp_path / "layers.csv").write_bytes(text.format(name).encode(encoding))
    table = NameTable.load(tmp_path / "layers.csv")
    actual = [
        format_match(table, table.match_layer(layer)) for layer in ("a-wall", f"ref|{name}", "x-12", "A-DOOR", "007")
    ]
    assert actual == ["column", "door|window", "single_door", "door", "unscored"]


def test_match_layer_drawing_column_restricts_rule_to_matching_paths(tmp_path):
    (tmp_path / "t.csv").write_text("layer,class,drawing\n0,wall,Old/*.dwg\n0,stair,\n")
    table = NameTable.load(tmp_path / "t.csv")
    assert [format_match(table, table.match_layer("0", Path(path))) for path in ("/a/old/B.DWG", "/a/new/b.dwg")] == [
        "wall",
        "stair",
    ]


def test_load_escaped_formula_names_match_original_text(tmp_path):
    write_rows(tmp_path / "t.csv", ["layer", "class"], [["=1+1", "wall"], ["-A", "door"]])
    assert "'=1+1" in (tmp_path / "t.csv").read_text(encoding="utf-8")
    table = NameTable.load(tmp_path / "t.csv")
    assert [format_match(table, table.match_layer(name)) for name in ("=1+1", "-A")] == ["wall", "door"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("layer,class\nA,wal\n", "line 2: 'wal' is not a class"),
        ("layer,class,match\n(,wall,regex\n", "line 2: missing"),
        ("layer,class,match\n@nothing,wall,words\n", "no entry @nothing"),
        ("layer,class,applies_to\nA,wall,text\n", "must be layer, block or any"),
        ("layer,class,class\nA,wall,door\n", "two columns"),
    ],
)
def test_load_invalid_table_raises_with_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(PlanspotError, match=f"t.csv.*{cause}"):
        NameTable.load(tmp_path / "t.csv")


def test_missing_table_raises_planspot_error_in_load_and_spot(tmp_path):
    with pytest.raises(PlanspotError, match=r"missing\.csv: cannot read the table"):
        NameTable.load(tmp_path / "missing.csv")
    with pytest.raises(PlanspotError, match=r"missing\.csv: cannot read the table"):
        planspot.spot(Sketch().build_drawing(), layers=tmp_path / "missing.csv")

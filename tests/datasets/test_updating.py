"""A build into an existing dataset never loses drawings, review edits or the user's files."""

import shutil
from dataclasses import replace

import ezdxf
import pytest
from archives import make_plan, read_files, write_archive

from planspot import corrections, datasets
from planspot.core import PlanspotError
from planspot.rules import ClassMatch, Rule

SETTINGS = datasets.Settings(units="mm")
EDITED_COUNTS = {"door": 2, "window": 1}


def run_build(archive, settings=SETTINGS, directory=None, **options):
    return datasets.build(archive, directory or archive.parent / "set", settings, workers=1, **options)


def add_rule(layer, classes):
    rule = Rule(layer, ClassMatch.from_text(classes, SETTINGS.table.taxonomy))
    return replace(SETTINGS, table=SETTINGS.table.prepend_rules([rule]))


def open_journal(directory, name):
    dataset = datasets.load(directory, whole=True, corrected=False)
    return dataset[dataset.names.index(name)], corrections.Journal(dataset.get_corrections_path(name))


def relabel_first_door(directory, name):
    plan, journal = open_journal(directory, name)
    door = min(plan.symbols, key=lambda symbol: symbol.bbox_mm)
    journal.append_edit(corrections.Corrector(plan).make_stroke_edit("Set", [("window", True, door.rows)]))


def load_plans(directory):
    dataset = datasets.load(directory, whole=True)
    return dict(zip(dataset.names, dataset, strict=True))


@pytest.fixture
def archive(tmp_path):
    return write_archive(tmp_path / "archive", range(2))


@pytest.fixture
def edited(archive):
    """The outcome of plan0.dxf, whose leftmost door was made a window in review."""
    outcome = run_build(archive).outcomes[0]
    relabel_first_door(archive.parent / "set", outcome.name)
    return outcome


def save_revision(path):
    """Save plan 0 with other handles, another entity order and a wall that moves its lower left corner."""
    original, revision = make_plan(0), make_plan(0)
    model = revision.modelspace()
    model.delete_all_entities()
    model.add_line((-1500, -700), (3000, -700), {"layer": "A-WALL"})
    for entity in reversed(original.modelspace()):
        if entity.dxftype() == "LINE":
            model.add_line(entity.dxf.start, entity.dxf.end, {"layer": "A-WALL"})
        else:
            model.add_blockref("DOOR", entity.dxf.insert, {"layer": "A-DOOR"})
    revision.saveas(path)


@pytest.mark.parametrize("change", ["move", "move archive", "save", "revise", "move and revise", "swap"])
def test_build_moved_or_saved_source_keeps_name_split_and_edits(archive, edited, change):
    source = archive / "plan0.dxf"
    if change == "move":
        (archive / "old").mkdir()
        source.rename(archive / "old/renamed.dxf")
    elif change == "move archive":
        archive = archive.rename(archive.with_name("moved"))
    elif change == "save":
        ezdxf.readfile(source).save()
    elif change == "swap":
        source.rename(archive / "swap")
        (archive / "plan1.dxf").rename(source)
        (archive / "swap").rename(archive / "plan1.dxf")
    else:
        source.unlink()
        save_revision(source if change == "revise" else archive / "revised.dxf")

    report = run_build(archive)

    plans = load_plans(archive.parent / "set")
    assert (len(plans), plans[edited.name].counts(), report.lost_edits) == (2, EDITED_COUNTS, {})
    assert min(plans[edited.name].symbols, key=lambda symbol: symbol.bbox_mm).name == "window"
    assert [outcome.split for outcome in report.outcomes if outcome.name == edited.name] == [edited.split]


def test_build_corrected_units_keep_edits(archive, edited):
    run_build(archive, replace(SETTINGS, units="1.25"))
    assert load_plans(archive.parent / "set")[edited.name].counts() == EDITED_COUNTS


def test_build_revised_source_keeps_layer_rule_and_redo_stack(archive, edited):
    plan, journal = open_journal(archive.parent / "set", edited.name)
    wall_layer = plan.drawing.layers[plan.only("wall").drawing.layer[0]]
    journal.append_edit(corrections.Edit("Set", layer=corrections.LayerRule(wall_layer, "beam")))
    relabel_first_door(archive.parent / "set", edited.name)
    corrections.Journal(journal.path).append_undo()
    document = make_plan(0)  # The doors come first, so the layers' indices change.
    for line in document.modelspace().query("LINE"):
        document.modelspace().unlink_entity(line)
        document.modelspace().add_entity(line)
    document.saveas(archive / "plan0.dxf")

    run_build(archive)

    actual = load_plans(archive.parent / "set")[edited.name]
    assert (len(actual.only("beam")), actual.counts()) == (40, EDITED_COUNTS)
    assert len(corrections.Journal(journal.path).undone) == 1


def test_build_deleted_edited_symbol_reports_loss_and_keeps_backup(archive, edited):
    expected = (archive.parent / f"set/corrections/{edited.name}.jsonl").read_bytes()
    document = ezdxf.readfile(archive / "plan0.dxf")
    document.modelspace().delete_entity(document.modelspace().query("INSERT")[0])
    document.save()
    report = run_build(archive)
    assert (report.lost_edits, load_plans(archive.parent / "set")[edited.name].counts()) == (
        {"plan0.dxf": 2},
        {"door": 2},
    )
    assert list(read_files(report.private / "backups").values()) == [expected]


@pytest.mark.parametrize(("max_deviation", "redo", "cause"), [(0.5, False, "built with a layer"), (0, True, "rejects")])
def test_build_without_earlier_table_raises_and_changes_nothing(archive, max_deviation, redo, cause):
    document = make_plan(5)
    document.modelspace().add_line((0, 0), (900, 0), {"layer": "Q7"})
    document.saveas(archive / "odd.dxf")
    run_build(archive, add_rule("Q7", "wall"))
    expected = read_files(archive.parent / "set")
    with pytest.raises(PlanspotError, match=cause):
        run_build(archive, replace(SETTINGS, max_deviation=max_deviation), redo=redo)
    assert read_files(archive.parent / "set") == expected
    assert len(run_build(archive, add_rule("Q7", "wall")).select_outcomes("passed")) == 3
    assert read_files(archive.parent / "set") == expected


def test_build_second_archive_with_same_file_names_is_added(archive, edited, tmp_path):
    (tmp_path / "second").mkdir()
    make_plan(8).saveas(tmp_path / "second/plan0.dxf")
    report = run_build(tmp_path / "second")
    assert [outcome.status for outcome in report.outcomes] == ["passed", "absent", "absent"]
    plans = load_plans(tmp_path / "set")
    assert (len(plans), plans[edited.name].counts()) == (3, EDITED_COUNTS)
    with pytest.raises(PlanspotError, match="2 of its drawings cannot be rebuilt"):
        run_build(tmp_path / "second", replace(SETTINGS, chunk_mm=7000))
    assert run_build(archive).reused == 2


def test_build_prune_removes_drawing_and_its_return_restores_edits(archive, edited, tmp_path):
    own_path = tmp_path / f"set/chunks/{edited.split}/mine.parquet"
    own_path.write_bytes(b"mine")
    shutil.move(archive / "plan0.dxf", tmp_path)
    run_build(archive)
    assert edited.name in load_plans(tmp_path / "set")
    assert [outcome.drawing for outcome in run_build(archive, prune=True).outcomes if outcome.removed] == ["plan0.dxf"]
    assert not any(edited.name in name for name in read_files(tmp_path / "set"))
    save_revision(archive / "plan0.dxf")
    run_build(archive)
    assert (load_plans(tmp_path / "set")[edited.name].counts(), own_path.read_bytes()) == (EDITED_COUNTS, b"mine")


@pytest.mark.parametrize("prune", [False, True])
def test_build_unreadable_source_keeps_its_earlier_version(archive, edited, prune):
    expected, content = read_files(archive.parent / "set"), (archive / "plan0.dxf").read_bytes()
    (archive / "plan0.dxf").write_bytes(b"")
    (failed,) = run_build(archive, prune=prune).select_outcomes("failed")
    assert (failed.name, read_files(archive.parent / "set")) == (edited.name, expected)
    (archive / "plan0.dxf").write_bytes(content)
    assert run_build(archive).reused == 2


def test_build_prune_keeps_drawings_of_unmounted_directory(archive, tmp_path):
    (archive / "share").symlink_to(write_archive(tmp_path / "server", [5]))
    run_build(archive)
    (tmp_path / "server").rename(tmp_path / "unmounted")
    run_build(archive, prune=True)
    assert len(load_plans(tmp_path / "set")) == 3


def test_build_update_interrupted_at_any_move_is_completed(archive, edited, tmp_path, monkeypatch):
    def move_or_interrupt(source, target):
        moved_paths.append(target)
        if len(moved_paths) == stop:
            raise KeyboardInterrupt
        return move(source, target)

    save_revision(archive / "plan0.dxf")
    move, moved_paths, stop = shutil.move, [], 0
    monkeypatch.setattr(shutil, "move", move_or_interrupt)
    for index in range(8):
        for suffix in ("", ".private"):
            shutil.copytree(tmp_path / f"set{suffix}", tmp_path / f"copy{index}{suffix}")
    run_build(archive)
    for stop in range(1, len(moved_paths) + 1):
        moved_paths.clear()
        with pytest.raises(KeyboardInterrupt):
            run_build(archive, directory=tmp_path / f"copy{stop}")
        assert run_build(archive, directory=tmp_path / f"copy{stop}").reused == 2
        assert load_plans(tmp_path / f"copy{stop}")[edited.name].counts() == EDITED_COUNTS


def test_build_interrupted_update_leaves_dataset_unchanged(archive, edited):
    def interrupt(done, total):
        raise KeyboardInterrupt

    expected = read_files(archive.parent / "set")
    with pytest.raises(KeyboardInterrupt):
        run_build(archive, replace(SETTINGS, chunk_mm=7000), progress=interrupt)
    assert read_files(archive.parent / "set") == expected


def test_build_notices_supplied_attachment_and_survives_its_loss(tmp_path):
    archive, sheet = write_archive(tmp_path / "archive", []), make_plan(1)
    sheet.add_xref_def("base.dxf", "site")
    sheet.modelspace().add_blockref("site", (40_000, 0))
    sheet.saveas(archive / "sheet.dxf")
    name = run_build(archive / "sheet.dxf", directory=tmp_path / "set").outcomes[0].name
    assert run_build(archive).reused == 1
    make_plan(2).saveas(archive / "base.dxf")
    run_build(archive / "sheet.dxf", directory=tmp_path / "set")
    assert load_plans(tmp_path / "set")[name].counts() == {"door": 6}
    (archive / "base.dxf").unlink()
    with pytest.raises(PlanspotError, match="attached drawing is now missing"):
        run_build(archive)


def test_build_omitted_options_keep_seed_types_and_card(archive, tmp_path):
    (tmp_path / "types.csv").write_text("drawing,building_type\nplan0,school\n")
    run_build(archive, seed=7, types=tmp_path / "types.csv", licence="cc-by-4.0")
    card = tmp_path / "set/README.md"
    card.write_text(card.read_text().replace("---\n", "---\ntags:\n- plans\n", 1) + "\nMy notes\n")
    before = read_files(tmp_path / "set")
    run_build(archive)
    assert read_files(tmp_path / "set") == before

"""Build `Settings` from a preset, a TOML file and keyword arguments, each overriding the one before."""

import difflib
import json
import tomllib
from dataclasses import asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from planspot.core import PlanspotError
from planspot.models import ModelFile, Settings, find_preset, get_architecture, load_model

STRICT_VALIDATION = ConfigDict(strict=True, allow_inf_nan=False)


def choose_settings(
    preset: str | None = None, file: Path | None = None, start: str | None = None, **overrides: Any
) -> Settings:
    """Return validated settings, as in `choose_settings("dpss-small", steps=500, recipe={"layer_prior": True})`.

    Args:
        preset: A preset's name. Defaults to the `preset` key of `file`, then to the config of `start`, then "graph".
        file: A TOML file of settings.
        start: The model to fine-tune: "shipped", a run directory or a model file.
        overrides: Fields of `Settings`, with a dict for each table. A value of None is ignored.

    Raises:
        PlanspotError: The file is unreadable, or a setting is unknown, out of range or inconsistent with another.
    """
    overrides = {name: value for name, value in overrides.items() if value is not None}
    file_values = _read_toml(file) if file else {}
    file_preset = str(file_values.pop("preset", "")).strip()
    preset = preset or file_preset
    settings = _get_fine_tuning_settings(load_model(start), preset) if start else find_preset(preset or "graph")
    architecture = get_architecture(settings.recipe)
    for values, prefix in ((file_values, f"{file}: "), (overrides, "")):
        try:
            settings = _apply_overrides(settings, values, architecture.unused_settings)
        except ValueError as error:
            raise PlanspotError(f"{prefix}{error}") from error
    return architecture.resolve_settings(settings)


def format_toml(settings: Settings) -> str:
    """Return a TOML document that reproduces `settings` with any preset of the same architecture."""
    omitted = (*get_architecture(settings.recipe).unused_settings, "steps" if settings.epochs else "epochs")
    values = {name: value for name, value in asdict(settings).items() if name not in omitted}
    tables = {name: values.pop(name) for name in list(values) if isinstance(values[name], dict)}

    def format_table(table: dict[str, Any]) -> str:
        return "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in table.items())

    return format_table(values) + "".join(f"\n[{name}]\n{format_table(table)}" for name, table in tables.items())


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise PlanspotError(f"{path}: cannot read the settings: {error.strerror}") from error
    except ValueError as error:
        raise PlanspotError(f"{path}: not TOML in UTF-8: {error}") from error
    if not values:
        raise PlanspotError(f"{path}: contains no settings")
    return values


def _get_fine_tuning_settings(base: ModelFile, preset: str) -> Settings:
    architecture = get_architecture(base.config)
    if preset:
        settings = find_preset(preset)
    else:
        inherited = {name: base.training[name] for name in architecture.inherited_settings if name in base.training}
        settings = _apply_overrides(architecture.make_fine_tuning_settings(base.config), inherited)
    if get_architecture(settings.recipe) is not architecture:
        return settings
    return architecture.adapt_to_base(settings, base.config)


def _apply_overrides(record: Any, values: dict[str, Any], unused: tuple[str, ...] = ()) -> Any:
    """Return the dataclass `record` with `values` validated and merged in. Raise ValueError for an invalid one."""
    annotations = get_type_hints(type(record), include_extras=True)
    names = [field.name for field in fields(record) if field.name not in unused]
    changes = {}
    for key, value in values.items():
        name = key.lower().replace("-", "_")
        if name not in names:
            matches = difflib.get_close_matches(name, names, 1)
            hint = f"did you mean {matches[0]}?" if matches else f"there are {', '.join(names)}"
            raise ValueError(f"{key} is not a setting of this architecture; {hint}")
        if not is_dataclass(current := getattr(record, name)):
            changes[name] = _validate_value(name, value, annotations[name])
        elif isinstance(value, dict):
            changes[name] = _apply_overrides(current, value)
        else:
            raise ValueError(f"{key} must be a table, as in [{name}]")
    if "steps" in changes:
        if changes.get("epochs"):
            raise ValueError("give steps or epochs, not both")
        changes["epochs"] = 0.0
    return replace(record, **changes)


def _validate_value(name: str, value: Any, annotation: Any) -> Any:
    adapter = TypeAdapter(annotation, config=STRICT_VALIDATION)
    try:
        return adapter.validate_python(value if annotation is str else _normalise_value(value))
    except ValidationError as error:
        reason = (
            error.errors()[0]["msg"].replace("Tuple", "list").replace("tuple", "list").partition(" after validation")[0]
        )
        raise ValueError(f"{name} is {value!r}: {reason[0].lower()}{reason[1:]}") from error


def _normalise_value(value: Any) -> Any:
    """Accept equivalent spellings: a list for a tuple, 1e3 for 1000, and a choice in any case."""
    if isinstance(value, list | tuple):
        return tuple(map(_normalise_value, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip().lower() if isinstance(value, str) else value

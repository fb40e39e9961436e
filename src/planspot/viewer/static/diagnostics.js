// Warnings in plain words, each with its effect on the quantities. Only codes decide the effect, never message text.

import { createElement, formatCount, formatNumber } from "planspot/dom.js";

// In order of severity.
const EFFECTS = {
  counts: { heading: "Counts may be affected", summary: "may affect the counts" },
  unknown: { heading: "The effect on the counts is not known", summary: "may affect the counts" },
  scale: { heading: "Sizes may be wrong; counts too, if the scale is far off", summary: "may affect the sizes" },
  building: {
    heading: "Wall lengths or room areas may be affected; symbol counts are not",
    summary: "may affect the areas",
  },
  none: { heading: "Counts are not affected" },
};

const CODES_BY_EFFECT = {
  counts: [
    ...["ambiguous_repeat", "damaged_dxf", "demolished_symbols", "empty_model_space", "incomplete_dwg"],
    ...["mismatched_corrections", "missing_proxy_graphics", "partial_result", "scanned_pages", "truncated_dxf"],
    ...["undecoded_dwg_objects", "unplotted_layers", "unplotted_plan", "unreadable_xref", "unused_name_rules"],
    ...["no_plan", "no_plan_counted"],
  ],
  scale: [
    "guessed_page_scales",
    "implausible_extent",
    "stale_scale_note",
    "uncertain_scale",
    "units_ignored",
    "overridden_scale",
    "revision_scale",
  ],
  building: ["area_mismatch", "geometry_error", "no_rooms", "unmatched_overrides"],
  none: [
    ...["attached_xref", "blank_pages", "mixed_page_scales", "outlier_strokes", "output_renamed", "stretched_page"],
    "view_scales",
  ],
};

// The first group whose pattern matches a key of `skipped` describes it.
const SKIPPED_GROUPS = [
  {
    pattern: /^(hidden|clipped away|masked)$/,
    effect: "none",
    describe: (count) => `Left out because the sheet does not show them: ${formatCount(count, "object")}.`,
  },
  {
    pattern: /^(zero.length.*|POINT|VIEWPORT|LIGHT|SUN|DIMENSION without its picture|shading)$/,
    effect: "none",
    describe: (count) =>
      `Left out because they cannot be symbols: ${formatCount(count, "object")}, such as points or viewports.`,
  },
  {
    pattern: /^(image|IMAGE|OLE2?FRAME|(PDF|DWF|DGN)_?UNDERLAY)$/,
    effect: "counts",
    describe: (count) =>
      `Not read: ${formatCount(count, "picture")}. A symbol that is only in a picture is not counted.`,
  },
  {
    pattern: /^annotation$/,
    effect: "none",
    describe: (count) => `Left out as not part of the drawing: ${formatCount(count, "PDF comment")}.`,
  },
  {
    pattern: /^/,
    effect: "counts",
    describe: (count, listing) =>
      `Could not be read: ${formatCount(count, "object")} (${listing}). A symbol among them is not counted.`,
  },
];

// Parameters whose option is not the name with dashes.
const OPTION_NAMES = new Map([["xref_folders", "xref-folder"]]);

const getEffect = (code) =>
  Object.keys(CODES_BY_EFFECT).find((key) => CODES_BY_EFFECT[key].includes(code)) ?? "unknown";

function describeSkipped(skipped) {
  const findGroup = (reason) => SKIPPED_GROUPS.find(({ pattern }) => pattern.test(reason));
  return SKIPPED_GROUPS.flatMap((group) => {
    const members = Object.entries(skipped).filter(([reason]) => findGroup(reason) === group);
    const total = members.reduce((sum, [, count]) => sum + count, 0);
    const listing = members.map(([reason, count]) => `${formatNumber(count)} ${reason}`).join(", ");
    return total ? [{ effect: group.effect, message: group.describe(total, listing) }] : [];
  });
}

/** Return the distinct warnings and skipped content of a summary as { effect, message }, the gravest first. */
export function describeDiagnostics({ warnings, diagnostics, skipped }) {
  const entries = diagnostics
    .map(({ code }, index) => ({ code, effect: getEffect(code), message: warnings[index] }))
    .filter(({ code, message }, index) => code !== "skipped_entities" && warnings.indexOf(message) === index)
    .concat(describeSkipped(skipped));
  return Object.keys(EFFECTS).flatMap((effect) => entries.filter((entry) => entry.effect === effect));
}

/** Return one line that states the gravest effect of `entries`, which come from `describeDiagnostics`. */
export function summarizeDiagnostics(entries) {
  const { summary } = EFFECTS[entries[0].effect];
  if (!summary) return `${formatCount(entries.length, "note")}; counts are not affected`;
  return `${formatCount(entries.filter(({ effect }) => EFFECTS[effect].summary === summary).length, "warning")} ${summary}`;
}

/** Return the text and <code> nodes of `message`, with each backticked parameter as its command-line option. */
function formatMessage(message) {
  return message.split(/`([a-z_]\w*)`/).map((part, index) => {
    if (index % 2) return createElement("code", {}, `--${OPTION_NAMES.get(part) ?? part.replaceAll("_", "-")}`);
    return index ? part : part.replace(/^(the|view|no) /, (word) => word[0].toUpperCase() + word.slice(1));
  });
}

/** Return a list of `entries`, with a heading per effect. */
export function createDiagnosticList(entries) {
  const createItem = ({ effect, message }, index) =>
    createElement(
      "li",
      { "data-effect": effect },
      entries[index - 1]?.effect !== effect && createElement("b", {}, EFFECTS[effect].heading),
      formatMessage(message),
    );
  return createElement("ul.diagnostic-list", {}, entries.map(createItem));
}

// The light and dark themes, and stroke styles. Colours are [red, green, blue].

const WHITE = [255, 255, 255];
const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
const listeners = [];

/** Parse "#rrggbb". */
export const parseHexColour = (hex) => [1, 3, 5].map((offset) => parseInt(hex.slice(offset, offset + 2), 16));

/** Format `colour` as a CSS value. */
export const toCssColour = (colour) => `rgb(${colour.join(" ")})`;

/** Interpolate linearly between two colours. */
export const mixColours = (from, to, fraction) =>
  from.map((value, i) => Math.round(value + (to[i] - value) * fraction));

/** Return whether the dark theme is active. */
export const isDark = () => document.documentElement.dataset.theme === "dark";

/** Return the value of the custom property `--name`. */
export const getCssVariable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Call `listener` after each theme change. */
export const onThemeChange = (listener) => listeners.push(listener);

/** Switch between the light and dark themes. */
export const toggleTheme = () => setTheme(!isDark());

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  for (const listener of listeners) listener();
}

/**
 * Lighten `colour` in the dark theme. Non-grey colours are lightened equally, which preserves the lightness
 * differences that colour-blind users rely on.
 */
export function adaptToTheme(colour) {
  if (!isDark()) return colour;
  const isGrey = Math.max(...colour) - Math.min(...colour) < 40;
  return mixColours(colour, WHITE, isGrey ? 0.73 : 0.25);
}

/** Return the stroke style of a class. Symbols are drawn above structure, and structure above notation. */
export function getClassStyle({ colour, countable, group }) {
  if (countable) return { colour: adaptToTheme(parseHexColour(colour)), width: 1.25, zIndex: 3 };
  if (group !== "notation" && group !== "other")
    return { colour: adaptToTheme(parseHexColour(colour)), width: 1.1, zIndex: 2 };
  return {
    colour: mixColours(
      parseHexColour(colour),
      parseHexColour(getCssVariable("canvas-background")),
      isDark() ? 0.35 : 0.2,
    ),
    width: 0.8,
    zIndex: 1,
  };
}

/** Return the style of strokes that are drawn only as context. */
export const getDimmedStyle = (variableName = "dimmed") => ({
  colour: parseHexColour(getCssVariable(variableName)),
  width: 0.8,
  zIndex: 0,
});

setTheme(darkSchemeQuery.matches);
darkSchemeQuery.addEventListener("change", () => setTheme(darkSchemeQuery.matches));

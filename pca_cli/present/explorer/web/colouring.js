// The rows' colours, and the legend in which the reader hides classes.

import { cellText, counted, extent, tally, thousands } from "./data.js";
import { make, swatch, userText } from "./elements.js";

/** Turn "#rrggbb" into 0xRRGGBBAA. */
export function rgba(colour) {
  return Number.parseInt(`${colour.slice(1)}ff`, 16);
}

/** Whether colours could show anything in a field. They can't if each of many rows has a class of its own. */
export function isWorthColouring(data, field) {
  if (field.scale) return true;
  const classes = new Set(field.levels).size;
  return classes > 1 && (classes <= field.classes.length + 1 || 2 * classes <= data.rows.length);
}

/**
 * Colour the rows by a field, or all alike if it is undefined. Returns the rows' `colours`, the elements of the
 * `legend`, and `shown()`: the rows that aren't hidden, in the order to draw them. Hiding a class calls `onChange`.
 */
export function colouring(data, field, onChange) {
  if (field?.classes) return byClass(data, field, onChange);
  if (field) return onScale(data, field);
  const colours = new Uint32Array(data.rows.length).fill(rgba(data.palette.plain));
  return { colours, legend: [], shown: () => data.everyRow };
}

function byClass(data, field, onChange) {
  const group = (name, colour) => ({ name, colour, rows: [], isShown: true });
  const classes = new Map(field.classes.map(([name, colour]) => [name, group(name, colour)]));
  const rare = [...tally(field.levels, data.everyRow).keys()].filter((name) => name && !classes.has(name));
  const [others, missing] = [counted(rare.length, "other"), "(missing)"].map((name) => group(name, data.palette.other));
  const colours = new Uint32Array(data.rows.length);
  field.levels.forEach((cell, row) => {
    (cell ? (classes.get(cell) ?? others) : missing).rows.push(row);
  });
  const groups = [...classes.values(), others, missing].filter(({ rows }) => rows.length);
  const legend = groups.map((each) => {
    const colour = rgba(each.colour);
    for (const row of each.rows) colours[row] = colour;
    const box = make("input", { type: "checkbox", checked: true, style: `accent-color: ${each.colour}` });
    box.onchange = () => {
      each.isShown = box.checked;
      onChange();
    };
    return make("label", {}, box, userText(each.name), make("small", {}, `(${thousands(each.rows.length)})`));
  });
  // Grey points and the largest classes go underneath, where they can't hide the others.
  const layers = [others, missing, ...[...classes.values()].sort((a, b) => b.rows.length - a.rows.length)];
  return { colours, legend, shown: () => layers.filter(({ isShown }) => isShown).flatMap(({ rows }) => rows) };
}

function onScale(data, field) {
  const { amounts } = field;
  const [low, high] = extent(amounts);
  const shades = gradient(data.palette.scale);
  const grey = rgba(data.palette.other);
  const colours = Uint32Array.from(amounts, (amount) => {
    const part = high > low ? Math.min(Math.max((amount - low) / (high - low), 0), 1) : 0.5;
    return Number.isNaN(amount) ? grey : shades[Math.round(part * (shades.length - 1))];
  });
  const legend = [];
  if (low <= high) {
    const [first, last] = [low, high].map((end) => userText(cellText(field, amounts.indexOf(end))));
    const bar = make("span.scale", { style: `background: linear-gradient(to right, ${data.palette.scale})` });
    legend.push(first, bar, last);
  }
  if (amounts.some(Number.isNaN)) legend.push(make("span", {}, swatch(data.palette.other), "(missing)"));
  return { colours, legend, shown: () => data.everyRow };
}

/** Return 256 colours that run evenly through the stops. */
function gradient(stops) {
  const channel = (stop, shift) => (rgba(stops[stop]) >>> shift) & 255;
  return Uint32Array.from({ length: 256 }, (_, index) => {
    const place = (index / 255) * (stops.length - 1);
    const [below, above, part] = [Math.floor(place), Math.ceil(place), place % 1];
    const mixed = (shift) => Math.round(channel(below, shift) * (1 - part) + channel(above, shift) * part) << shift;
    return mixed(24) | mixed(16) | mixed(8) | 255;
  });
}

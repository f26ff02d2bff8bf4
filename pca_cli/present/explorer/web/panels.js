// The search box, and the panel that lists the selected rows and says what sets them apart.

import { causes, fieldDifferences, fittedDifferences, largest, measuredDifferences } from "./contrast.js";
import { cellText, counted, fixed, percent, rounded, rowName, thousands } from "./data.js";
import { button, byId, make, pairs, userText } from "./elements.js";

const MOST_MATCHES = 6;
const MOST_LISTED_ROWS = 100;

/** Drop the accents and the letter case, which a search ignores. */
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/** Return the places of the texts that hold the query. Those that equal it come first, then those that start with it. */
function matching(texts, query) {
  const [equal, starting, holding] = [[], [], []];
  texts.forEach((text, place) => {
    const at = text.indexOf(query);
    if (at >= 0) (at > 0 ? holding : text === query ? equal : starting).push(place);
  });
  return equal.concat(starting, holding);
}

export function setUpSearch(data, chooseRows, chooseColumn) {
  const [input, list] = [byId("search"), byId("matches")];
  let names;
  const choice = (text, kind, choose) => {
    const element = button(userText(text), () => {
      input.focus();
      list.hidden = true;
      choose();
    });
    element.append(make("small", {}, kind));
    return element;
  };
  input.oninput = () => {
    const query = folded(input.value.trim());
    list.hidden = !query;
    if (!query) return list.replaceChildren();
    names ??= { rows: data.everyRow.map((row) => folded(rowName(data, row))), columns: data.columns.map(folded) };
    const [rows, columns] = [matching(names.rows, query), matching(names.columns, query)];
    const ofRows = rows.slice(0, MOST_MATCHES).map((row) => choice(rowName(data, row), "row", () => chooseRows([row])));
    if (rows.length > 1) ofRows.push(choice(`Select all ${counted(rows.length, "row")}`, "", () => chooseRows(rows)));
    const ofColumns = columns
      .slice(0, MOST_MATCHES)
      .map((at) => choice(data.columns[at], "column", () => chooseColumn(at)));
    const choices = names.columns[columns[0]] === query ? [...ofColumns, ...ofRows] : [...ofRows, ...ofColumns];
    list.replaceChildren(...(choices.length ? choices : [make("p", {}, "No row or column has that name.")]));
  };
  input.parentElement.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      list.hidden = !input.value;
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape" && !list.hidden) {
      input.focus();
      list.hidden = true;
    } else return;
    event.preventDefault();
  };
  list.onmousedown = (event) => event.preventDefault(); // Safari would take the focus away, and so close the list
  input.parentElement.addEventListener("focusout", ({ currentTarget, relatedTarget }) => {
    if (!currentTarget.contains(relatedTarget)) list.hidden = true;
  });
}

/** Show the selected rows. `pointAt` is called with the row under the pointer, or with null. */
export function showSelection(data, rows, pointAt) {
  byId("selection-count").textContent = rows.length ? `${counted(rows.length, "row")} selected` : "No rows selected";
  for (const id of ["clear", "download", "details"]) byId(id).hidden = !rows.length;
  if (!rows.length) return;
  const listing = rows.length === 1 ? oneRow(data, rows[0]) : rowTable(data, rows, pointAt);
  byId("listing").replaceChildren(...listing);
  const chosen = new Set(rows);
  const others = data.everyRow.filter((row) => !chosen.has(row));
  const blamed = data.controlChart && causes(data, rows);
  const heading = make("h4", {}, `What sets ${rows.length > 1 ? "them" : "it"} apart`);
  const parts = [];
  // A fault that breaks the model's pattern leaks into the scores, which would then point to the wrong columns.
  if (blamed?.rows) parts.push(heading, causeList(data, rows, blamed));
  else if (rows.length > 1) parts.push(heading, differenceList(data, rows, others));
  else parts.push(...ownAndImplied(data, rows, others, heading));
  if (blamed?.rows === 0) parts.push(hint(`${rows.length > 1 ? "None is" : "This row is not"} beyond a limit.`));
  if (rows.length > 1) parts.push(make("ul", {}, ...fieldDifferences(data, rows, others).map(fieldFact)));
  byId("contrast").replaceChildren(...parts);
}

function oneRow(data, row) {
  return [pairs(data.table.map((column) => [column.name, cellText(column, row)]))];
}

function rowTable(data, rows, pointAt) {
  const line = (tag, textOf) => {
    const cell = (column) =>
      make(column.scores || column.scale === "number" ? `${tag}.n` : tag, {}, userText(textOf(column)));
    return make("tr", {}, ...data.table.map(cell));
  };
  const lines = rows.slice(0, MOST_LISTED_ROWS).map((row) => {
    const element = line("td", (column) => cellText(column, row));
    return Object.assign(element, { onpointerenter: () => pointAt(row), onpointerleave: () => pointAt(null) });
  });
  const head = line("th", (column) => column.name);
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...lines));
  if (lines.length === rows.length) return [table];
  return [table, hint(`These are the first ${lines.length}. The download has all ${thousands(rows.length)}.`)];
}

function hint(text) {
  return make("p.hint", {}, text);
}

/** Make a list of bars, each {name, size, colour, text}. The first is the longest. */
function bars(entries) {
  const item = ({ name, size, colour, text }) => {
    const bar = make("i", { style: `width: ${(100 * size) / entries[0].size}%; background: ${colour}` });
    return make("li", {}, userText(name), bar, make("span", {}, text));
  };
  return make("ul.bars", {}, ...entries.map(item));
}

function causeList(data, rows, blamed) {
  const entries = blamed.columns.map(({ column, share }) => {
    return { name: data.shortColumns[column], size: share, colour: data.palette.alert, text: percent(share) };
  });
  const whose = rows.length > 1 ? `the ${counted(blamed.rows, "row")} beyond a limit` : "this row";
  return make("div", { id: "causes" }, bars(entries), hint(`Each column's share of the blame for ${whose}.`));
}

function differenceBars(data, differences, prefix = "") {
  const entries = differences.map(({ column, difference }) => ({
    name: data.shortColumns[column],
    size: Math.abs(difference),
    colour: difference > 0 ? data.palette.plain : data.palette.lower,
    text: `${prefix}${fixed(Math.abs(difference), 1)} SD ${difference > 0 ? "higher" : "lower"}`,
  }));
  return bars(entries);
}

function theRest(others) {
  return others.length ? `the other ${counted(others.length, "row")}` : "the average of the fitted rows";
}

function differenceList(data, rows, others) {
  const differences = fittedDifferences(data, rows, others);
  const source = `as estimated from ${counted(data.components.length, "component")}`;
  const note = differences.length
    ? `In standard deviations from ${theRest(others)}, ${source}.`
    : `No fitted column differs much from ${theRest(others)}, ${source}.`;
  return make("div", { id: "differences" }, differenceBars(data, differences), hint(note));
}

/** Describe one row: by its own values where the page holds them, and by what its scores imply elsewhere. */
function ownAndImplied(data, rows, others, heading) {
  const measured = measuredDifferences(data, rows, others);
  const parts = [];
  if (measured.length) {
    const own = largest(measured);
    const note = own.length
      ? `Its own values, in standard deviations from ${theRest(others)}.`
      : `None of its values in this page differs much from ${theRest(others)}.`;
    parts.push(heading, make("div", { id: "own" }, differenceBars(data, own), hint(note)));
  }
  if (measured.length < data.fitted) {
    const implied = fittedDifferences(data, rows, others, measured);
    const expected = `Rows with its scores on ${counted(data.components.length, "component")}`;
    const note = implied.length
      ? `These are not this row's values. ${expected} tend to differ so from ${theRest(others)}.`
      : `${expected} tend to be like ${theRest(others)}, though this row's own values may not be.`;
    const list = make("div", { id: "implied" }, differenceBars(data, implied, "implied: "), hint(note));
    parts.push(make("h4", {}, "The pattern that the components imply"), list);
  }
  return parts;
}

function fieldFact({ field, level, inside, outside }) {
  const name = make("var", {}, field.name);
  if (!level) return make("li", {}, name, ` averages ${rounded(inside)}, against ${rounded(outside)}.`);
  const shares = ` in ${percent(inside)}, against ${percent(outside)}.`;
  return make("li", {}, name, " is ", make("var", {}, level), shares);
}

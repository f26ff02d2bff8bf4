// The data that packing.py wrote into the page, and its cells as text.

const ARRAY_TYPES = { int16: Int16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** Read the page's data, with every compressed list unpacked. */
export async function loadData() {
  const data = await readPacked("explorer-data");
  let place = 0;
  data.rows = Array.from(data.rows, (step) => {
    place += step;
    return place;
  });
  for (const component of data.components) {
    component.amounts = component.scores;
    component.decimals = decimalsFor(component.scores);
    component.correlations = Float32Array.from(component.correlations, (thousandths) => thousandths / 1000);
  }
  data.shortColumns ??= data.columns;
  data.fields = [...data.kept, ...data.added];
  for (const field of data.fields) {
    if (field.scale) field.amounts ??= Float64Array.from(field.cells, (cell) => (cell ? Number(cell) : Number.NaN));
    field.levels ??= field.cells;
    field.formulas = new Set(field.formulas);
  }
  data.field = (name) => data.fields.find((field) => field.name === name);
  data.naming = data.naming.map(data.field).filter(Boolean);
  data.everyRow = data.rows.map((_, row) => row);
  // The columns of the scores file. Where nothing names the rows, their numbers come first.
  const numbering = data.naming.length || data.field("row") ? [] : [{ name: "row", heading: "row", cells: data.rows }];
  const results = data.controlChart ? [...data.added, ...data.components] : [...data.components, ...data.added];
  data.table = [...numbering, ...data.kept, ...results];
  return data;
}

export function readPacked(id) {
  return unpack(JSON.parse(document.getElementById(id).textContent));
}

async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if ("gzip" in value) return decompress(value);
  for (const key of Object.keys(value)) value[key] = await unpack(value[key]);
  return value;
}

async function decompress({ kind, gzip }) {
  const characters = atob(gzip);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  const contents = new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
  if (kind === "text") return contents.text();
  return kind === "json" ? contents.json() : new ARRAY_TYPES[kind](await contents.arrayBuffer());
}

export function rowName(data, row) {
  const cells = data.naming.map((field) => field.cells[row]);
  return cells.some(Boolean) ? cells.join(", ") : `row ${thousands(data.rows[row])}`;
}

/** Return a cell of a field or of a component, for reading. */
export function cellText(column, row) {
  if (column.cells) return String(column.cells[row]);
  return column.decimals ? fixed(column.amounts[row], column.decimals) : rounded(column.amounts[row]);
}

/** Return the decimals that show three digits of the largest value, or 0 where a fixed number of them won't do. */
function decimalsFor(values) {
  const largest = Math.max(...extent(values).map(Math.abs));
  return largest > 1e-4 && largest < 1000 ? Math.max(2 - Math.floor(Math.log10(largest)), 2) : 0;
}

export function fixed(value, decimals) {
  const text = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(text) ? `−${text}` : text;
}

export function rounded(value) {
  if (Number.isNaN(value)) return "";
  const size = Math.abs(value);
  const text = size >= 999.5 && size < 1e12 ? thousands(Math.round(value)) : value.toPrecision(3);
  return value === 0 ? "0" : text.replace(/^-/, "−");
}

export function thousands(count) {
  return count.toLocaleString("en");
}

export function counted(count, noun) {
  return `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Return some rows as a CSV file's text. Python has marked the cells that a spreadsheet would run as formulas. */
export function csv(data, rows) {
  const quoted = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const cell = (column, row) => {
    if (column.cells) return quoted(`${column.formulas?.has(row) ? "'" : ""}${column.cells[row]}`);
    const value = column.amounts[row];
    if (Number.isNaN(value)) return "";
    return column.amounts instanceof Float32Array ? Number(value.toPrecision(7)) : value;
  };
  const header = data.table.map((column) => quoted(column.heading));
  const lines = [header, ...rows.map((row) => data.table.map((column) => cell(column, row)))];
  return lines.map((line) => `${line.join(",")}\n`).join("");
}

/** Return the lowest and the highest finite value. */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/** Count the rows that have each cell. */
export function tally(cells, rows) {
  const counts = new Map();
  for (const row of rows) counts.set(cells[row], (counts.get(cells[row]) ?? 0) + 1);
  return counts;
}

/** Return the `most` items that measure highest, the highest first. */
export function highest(items, measure, most) {
  const best = [];
  for (const item of items) {
    const size = measure(item);
    if (best.length === most && !(size > best.at(-1).size)) continue;
    const place = best.findIndex((other) => other.size < size);
    best.splice(place < 0 ? best.length : place, 0, { item, size });
    if (best.length > most) best.pop();
  }
  return best.map(({ item }) => item);
}

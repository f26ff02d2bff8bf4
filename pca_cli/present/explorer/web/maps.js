// The three charts: the map of the rows, the map of the columns, and the control chart of a check.

import { Chart } from "./chart.js";
import { rgba } from "./colouring.js";
import { cellText, extent, fixed, rowName } from "./data.js";
import { byId, make, pairs, swatch, userText } from "./elements.js";

const GUIDE = "#b8bec5";
const MOST_FIELDS_IN_A_TIP = 10;
const MOST_SPOKES = 60; // more lines from the origin are a blot
const FARTHEST = 1e12; // times the limit. Larger distances, infinite ones too, are drawn here

function axisTitle(component) {
  return `${component.name} (${component.share} of the variance)`;
}

/** Return the lines through the origin, reaching well past the points. */
function crosshair(x, y) {
  const far = 3 * Math.max(...[...extent(x), ...extent(y)].map(Math.abs));
  return [
    { xs: [-far, far], ys: [0, 0], colour: GUIDE },
    { xs: [0, 0], ys: [-far, far], colour: GUIDE },
  ];
}

function describeRow(data, row, components) {
  const kept = data.kept.filter((field) => !data.naming.includes(field));
  const colour = kept.filter((field) => field.name === data.colour);
  const columns = [...new Set([...colour, ...kept])].slice(0, MOST_FIELDS_IN_A_TIP);
  const entries = [...columns, ...components, ...data.added].map((column) => [column.name, cellText(column, row)]);
  return [make("b", {}, rowName(data, row)), pairs(entries.filter(([, text]) => text))];
}

/** The scores on two components. With only one component, the rows' order runs up the map. */
export class RowMap extends Chart {
  constructor(data, onSelect) {
    const { areas } = data;
    super(byId("row-map"), byId("row-zoom"), {
      enlargement: (row) => (areas ? Math.sqrt(areas[row]) : 1),
      onSelect,
      describe: (row) => describeRow(data, row, this.components),
      name: data.naming.length ? (row) => rowName(data, row) : null,
      importance: (row) => (areas ? areas[row] : this.extremity(row)),
    });
    this.data = data;
  }

  showComponents(across, up) {
    this.components = [...new Set([across, up ?? across])];
    const [x, y] = [across.scores, up ? up.scores : this.data.rows];
    const withOrigin = (values) => extent([0, ...extent(values)]);
    this.place({
      ...{ x, y, isEqualScale: Boolean(up), bounds: [withOrigin(x), withOrigin(y)] },
      titles: [axisTitle(across), up ? axisTitle(up) : "Row"],
      guides: crosshair(x, y),
    });
  }

  extremity(row) {
    const [across, up] = this.bounds.map(([low, high]) => high - low);
    return (this.x[row] / across) ** 2 + (this.isEqualScale ? (this.y[row] / up) ** 2 : 0);
  }
}

/** The columns' correlations with two components. With only one component, the columns' order runs up the map. */
export class ColumnMap extends Chart {
  constructor(data) {
    super(byId("column-map"), byId("column-zoom"), {
      enlargement: () => 0.8,
      describe: (column) => [
        make("b", {}, data.columns[column]),
        pairs(this.components.map(({ name, correlations }) => [`r with ${name}`, fixed(correlations[column], 2)])),
      ],
      name: (column) => data.shortColumns[column],
      importance: (column) => this.components.reduce((sum, each) => sum + each.correlations[column] ** 2, 0),
    });
    this.data = data;
  }

  showComponents(across, up) {
    const { columns, fitted, palette } = this.data;
    this.components = [...new Set([across, up ?? across])];
    const every = columns.map((_, column) => column);
    const [x, y] = [across.correlations, up ? up.correlations : every.map((column) => column + 1)];
    const angles = Array.from({ length: 121 }, (_, step) => (step * Math.PI) / 60);
    const guides = crosshair([1], up ? [1] : y);
    if (up) guides.push({ xs: angles.map(Math.cos), ys: angles.map(Math.sin), colour: GUIDE });
    const spoke = (column) => ({ xs: [0, x[column]], ys: [up ? 0 : y[column], y[column]], colour: "#d9dde2" });
    if (columns.length <= MOST_SPOKES) guides.push(...every.map(spoke));
    this.place({
      ...{ x, y, guides, isEqualScale: Boolean(up), bounds: [[-1, 1], up ? [-1, 1] : [0, columns.length + 1]] },
      titles: [`Correlation with ${across.name}`, up ? `Correlation with ${up.name}` : "Column"],
    });
    const colours = Uint32Array.from(every, (column) => rgba(column < fitted ? "#5b6570" : palette.alert));
    this.draw(every, colours);
  }
}

/** T² and Q along time, each over its limit. The rows' points for Q follow those for T². */
export class ControlChart extends Chart {
  constructor(data, onSelect) {
    const [count, time] = [data.rows.length, data.field(data.controlChart.time)];
    super(byId("control-chart"), byId("control-zoom"), {
      enlargement: () => 0.85,
      time: time?.scale ?? "number",
      onSelect: (points, adds) => onSelect([...new Set(points.map((point) => point % count))], adds),
      describe: (point) => describeRow(data, point % count, []),
    });
    Object.assign(this, { data, time });
  }

  showDistances() {
    const { controlChart, rows, palette, field } = this.data;
    const times = Array.from(this.time?.amounts ?? rows);
    const series = controlChart.limits.map(([name, limit], index) => ({
      name: name.replace("2", "²"),
      colour: palette.distances[index],
      multiples: Array.from(field(name).amounts, (value) => Math.min(Math.max(value / limit, 0.01), FARTHEST)),
    }));
    const [x, y] = [series.flatMap(() => times), series.flatMap(({ multiples }) => multiples)];
    const bounds = [extent(times), extent([1, ...extent(y)])];
    const guides = [{ xs: bounds[0], ys: [1, 1], colour: "#1f2933" }];
    if (controlChart.onset !== null) {
      const onset = times[rows.findIndex((place) => place >= controlChart.onset)];
      guides.push({ xs: [onset, onset], ys: [1e-3, 10 * FARTHEST], colour: "#5b6570" });
      byId("control-key").append(make("span.hint", {}, "The upright line marks the onset."));
    }
    this.place({ x, y, guides, bounds, titles: [this.time?.name ?? "Row", "× the limit"] });
    this.seriesColours = Uint32Array.from(series.flatMap(({ colour }) => Array(rows.length).fill(rgba(colour))));
    byId("control-key").append(...series.map(({ name, colour }) => make("span", {}, swatch(colour), userText(name))));
  }

  pointsOf(rows) {
    return this.data.controlChart.limits.flatMap((_, index) => rows.map((row) => row + index * this.data.rows.length));
  }

  drawRows(rows) {
    this.draw(this.pointsOf(rows), this.seriesColours);
  }
}

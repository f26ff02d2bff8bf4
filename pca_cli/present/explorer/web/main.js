// The explorer's state, and the controls that change it.

import { colouring, isWorthColouring } from "./colouring.js";
import { counted, csv, loadData, readPacked } from "./data.js";
import { byId, make, userText } from "./elements.js";
import { ColumnMap, ControlChart, RowMap } from "./maps.js";
import { setUpSearch, showSelection } from "./panels.js";

class Explorer {
  constructor(data) {
    this.data = data;
    this.selected = [];
    const select = (rows, adds) => this.select(adds ? [...this.selected, ...rows] : rows);
    this.rowMap = new RowMap(data, select);
    this.columnMap = new ColumnMap(data);
    this.controlChart = data.controlChart && new ControlChart(data, select);
    this.colourFields = data.fields.filter((field) => field.name === data.colour || isWorthColouring(data, field));
  }

  async start() {
    const { data } = this;
    byId("row-count").textContent = counted(data.rows.length, "row");
    byId("column-count").textContent = counted(data.columns.length, "column");
    byId("explorer-notes").textContent = data.notes.join(" ");
    byId("supplementary-hint").hidden = data.fitted === data.columns.length;
    byId("control").hidden = !this.controlChart;
    this.setUpMenus();
    this.setUpButtons();
    setUpSearch(
      data,
      (rows) => this.find(rows),
      (column) => this.columnMap.reveal(column),
    );
    for (const chart of [this.rowMap, this.columnMap, this.controlChart]) await chart?.show();
    this.controlChart?.showDistances();
    this.placePoints();
    this.recolour();
  }

  setUpMenus() {
    const { components, axes, colour } = this.data;
    ["across", "up"].forEach((id, axis) => {
      byId(id).append(...components.map(({ name, share }) => new Option(`${name} (${share})`)));
      byId(id).selectedIndex = axes[axis] ?? 0;
      byId(id).parentElement.hidden = components.length === 1;
      byId(id).onchange = () => this.placePoints();
    });
    const menu = byId("colour");
    menu.append(new Option("none"), ...this.colourFields.map(({ name }) => new Option(name)));
    menu.selectedIndex = 1 + this.colourFields.findIndex(({ name }) => name === colour);
    menu.onchange = () => this.recolour();
  }

  setUpButtons() {
    byId("drag").onchange = ({ target }) => {
      this.rowMap.dragWith(target.value);
      this.controlChart?.dragWith(target.value);
    };
    byId("select-visible").onclick = () => this.select(this.rowMap.inView());
    byId("clear").onclick = () => {
      this.select([]);
      this.rowMap.point(null);
      byId("select-visible").focus();
    };
    byId("download").onclick = () => this.download();
  }

  placePoints() {
    const { components } = this.data;
    const across = components[byId("across").selectedIndex];
    const up = components.length > 1 ? components[byId("up").selectedIndex] : null;
    this.rowMap.showComponents(across, up);
    this.columnMap.showComponents(across, up);
  }

  recolour() {
    const field = this.colourFields[byId("colour").selectedIndex - 1];
    this.data.colour = field?.name;
    this.colouring = colouring(this.data, field, () => this.repaint());
    byId("legend").replaceChildren(...(field ? [make("b", {}, userText(field.name))] : []), ...this.colouring.legend);
    this.repaint();
  }

  /** Draw the rows of the classes that aren't hidden. A hidden row leaves the selection. */
  repaint() {
    this.shown = this.colouring.shown();
    this.rowMap.draw(this.shown, this.colouring.colours);
    this.controlChart?.drawRows(this.shown);
    const isShown = new Set(this.selected.length ? this.shown : []);
    this.select(this.selected.filter((row) => isShown.has(row)));
  }

  select(rows) {
    this.selected = Array.from(new Int32Array(new Set(rows)).sort());
    this.rowMap.highlight(this.selected);
    this.controlChart?.highlight(this.controlChart.pointsOf(this.selected));
    showSelection(this.data, this.selected, (row) => this.rowMap.point(row));
  }

  /** Select the rows that a search found, and bring them into view. */
  find(rows) {
    const isShown = new Set(this.shown);
    if (!rows.every((row) => isShown.has(row))) this.recolour();
    this.select(rows);
    if (rows.length === 1) this.rowMap.reveal(rows[0]);
    else this.rowMap.reset();
  }

  download() {
    const href = URL.createObjectURL(new Blob([csv(this.data, this.selected)], { type: "text/csv" }));
    make("a", { href, download: "selection.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

const section = byId("explorer");
Object.assign(section, { hidden: false, ariaBusy: "true" });
try {
  const [library, data] = await Promise.all([readPacked("explorer-library"), loadData()]);
  document.head.append(make("script", {}, library)); // the page's policy knows its hash, and lets it run
  await new Explorer(data).start();
} catch (error) {
  section.replaceChildren("The explorer can't run in this browser. The rest of the report is complete without it.");
  throw error;
} finally {
  section.ariaBusy = "false";
}

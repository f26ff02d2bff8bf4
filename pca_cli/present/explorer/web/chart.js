// A scatter plot that can be pointed at, zoomed and selected from. Only this file knows Bokeh.

import { extent, highest } from "./data.js";
import { button, make } from "./elements.js";
import { Crowd, markNames, markSpot } from "./marks.js";

const REACH = 14; // in pixels: how near the pointer must come to a point
const MOST_DOTS = 3000; // more points in view are drawn as a crowd
const MOST_NAMED = 150; // of more points in view, only a few are named
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 0.6, "=": 0.6, "-": 1 / 0.6 };

export class Chart {
  /**
   * A point is known by its index in the arrays that `place` is given. The settings are:
   * - `enlargement(point)`: its size, as a multiple of the usual size.
   * - `describe(point)`: the elements of its tooltip.
   * - `name(point)` and `importance(point)`: for a chart that names its points.
   * - `onSelect(points, adds)`: for a chart whose points can be selected.
   * - `time`: "number", "date" or "clock", for a chart along time. Its upright axis is logarithmic.
   */
  constructor(element, zoomButtons, settings) {
    this.settings = settings;
    this.shown = [];
    this.selected = [];
    this.pointed = null;
    this.titles = [make("bdi.title.across"), make("bdi.title.up")];
    this.names = make("div.marks", { ariaHidden: "true" });
    this.pointer = make("div.marks", { ariaLive: "polite" });
    this.crowd = make("canvas.marks", { hidden: true });
    this.canvas = make("div.canvas", {}, this.crowd, this.names, this.pointer);
    Object.assign(element, { className: "chart", tabIndex: 0, role: "application" });
    element.append(this.titles[1], this.canvas, this.titles[0]);
    zoomButtons.append(
      button("+", () => this.zoom(ZOOM_KEYS["+"]), "Zoom in"),
      button("−", () => this.zoom(ZOOM_KEYS["-"]), "Zoom out"),
      button("Reset", () => this.reset()),
    );
    this.makePlot();
    this.makeTools();
    this.listen(element);
  }

  makePlot() {
    const { time } = this.settings;
    this.ranges = [0, 1].map(() => new Bokeh.Range1d({ start: 1, end: 2 }));
    this.plot = Bokeh.Plotting.figure({
      x_range: this.ranges[0],
      y_range: this.ranges[1],
      x_axis_type: time && time !== "number" ? "datetime" : "linear",
      y_axis_type: time ? "log" : "linear",
      sizing_mode: "stretch_both",
      min_border_left: 40,
      outline_line_color: "#d9dde2",
      toolbar_location: null,
      context_menu: null,
      tools: [],
    });
    for (const axis of [...this.plot.xaxes, ...this.plot.yaxes]) {
      axis.setv({ axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null });
      axis.setv({ major_tick_out: 0, major_label_text_color: "#5b6570", major_label_text_font: "system-ui" });
    }
    for (const grid of [...this.plot.xgrids, ...this.plot.ygrids]) grid.grid_line_color = "#eceef1";
    if (time) this.plot.yaxes[0].formatter = new Bokeh.BasicTickFormatter();
    if (time === "date" || time === "clock") {
      const days = time === "date" ? "%d %b" : "%H:%M";
      this.plot.xaxes[0].formatter.setv({ minutes: "%H:%M", hours: "%H:%M", days, months: "%b %Y" });
    }

    const [x, y, xs, ys, size, colour] = ["x", "y", "xs", "ys", "size", "colour"].map((field) => ({ field }));
    const source = () => new Bokeh.ColumnDataSource({ data: { x: [], y: [], xs: [], ys: [], size: [], colour: [] } });
    this.guides = this.plot.multi_line({ xs, ys, line_color: colour, source: source() });
    this.dots = this.plot.scatter({ x, y, size, fill_color: colour, line_color: null, source: source() });
    this.selectedDots = this.plot.scatter({ x, y, size, fill_color: colour, line_color: "#1f2933", source: source() });
  }

  makeTools() {
    const dimensions = this.settings.time ? "width" : "both";
    const wheel = new Bokeh.WheelZoomTool({ dimensions, zoom_on_axis: false, maintain_focus: false });
    this.tools = {
      box: new Bokeh.BoxSelectTool({ renderers: [], dimensions }),
      lasso: new Bokeh.LassoSelectTool({ renderers: [], continuous: false }),
      move: new Bokeh.PanTool({ dimensions }),
    };
    this.plot.add_tools(wheel, ...Object.values(this.tools));
    this.plot.toolbar.setv({
      active_scroll: wheel,
      active_drag: this.settings.onSelect ? this.tools.box : this.tools.move,
    });
    // Without Ctrl, the wheel scrolls the page.
    const keepFromBokeh = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();
    this.canvas.addEventListener("wheel", keepFromBokeh, { capture: true, passive: true });
  }

  listen(element) {
    const spotOf = ({ clientX, clientY }) => {
      const { left, top } = this.canvas.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };
    let pressed = { spot: [0, 0], adds: false };
    this.canvas.addEventListener(
      "pointerdown",
      (event) => {
        pressed = { spot: spotOf(event), adds: event.shiftKey };
      },
      { capture: true },
    );
    this.canvas.onpointermove = (event) => this.point(event.buttons ? null : this.nearest(spotOf(event)));
    this.canvas.onpointerleave = () => this.point(null);
    this.canvas.onclick = (event) => {
      const spot = spotOf(event);
      if (Math.hypot(spot[0] - pressed.spot[0], spot[1] - pressed.spot[1]) > 4) return;
      this.point(this.nearest(spot));
      this.settings.onSelect?.(this.pointed === null ? [] : [this.pointed], event.shiftKey);
    };
    this.plot.on_event("selectiongeometry", ({ geometry }) => {
      const locate = this.locator();
      const isInside = (point) => encloses(geometry, locate(point));
      this.settings.onSelect(this.inView().filter(isInside), pressed.adds);
    });
    element.onkeydown = (event) => this.press(event);
    element.onblur = () => this.point(null);
  }

  async show() {
    this.view = await Bokeh.Plotting.show(this.plot, this.canvas);
    this.view.canvas_view.events_el.removeAttribute("tabindex"); // the chart as a whole takes the focus
    for (const range of this.ranges) range.change.connect(() => this.renderSoon());
    const resized = () => (this.isZoomed() ? this.renderSoon() : this.reset());
    this.plot.properties.inner_width.change.connect(resized);
    this.plot.properties.inner_height.change.connect(resized);
  }

  dragWith(tool) {
    this.tools[tool].active = true;
  }

  /** Give the points their places. `guides` are lines, each {xs, ys, colour}, and `bounds` is what a reset shows. */
  place({ x, y, titles, guides, isEqualScale = false, bounds = [extent(x), extent(y)] }) {
    Object.assign(this, { x, y, bounds, isEqualScale });
    [this.titles[0].textContent, this.titles[1].textContent] = titles;
    const of = (name) => guides.map((guide) => guide[name]);
    this.guides.data_source.data = { xs: of("xs"), ys: of("ys"), colour: of("colour") };
    this.point(null);
    this.reset();
  }

  /** Draw some of the points, the last on top. `colours` has a colour for every point, as 0xRRGGBBAA. */
  draw(shown, colours) {
    Object.assign(this, { shown, colours });
    this.renderSoon();
  }

  highlight(selected) {
    this.selected = selected;
    this.renderSoon();
  }

  // Zooming

  reset() {
    if (!this.bounds) return;
    const { width, height } = this.view.frame.bbox;
    let spans = this.bounds.map(([low, high]) => high - low || 1);
    if (this.isEqualScale) {
      const unitsPerPixel = Math.max(spans[0] / width, spans[1] / height);
      spans = [unitsPerPixel * width, unitsPerPixel * height];
    }
    this.bounds.forEach(([low, high], axis) => {
      const [middle, half] = [(low + high) / 2, (this.settings.time ? 0.51 : 0.56) * spans[axis]];
      const isLogarithmic = this.settings.time && axis === 1;
      const [start, end] = isLogarithmic ? [low / 1.5, high * 1.5] : [middle - half, middle + half];
      this.ranges[axis].setv({ start, end });
    });
    this.wholeView = this.limits();
    this.renderSoon();
  }

  limits() {
    return this.ranges.map(({ start, end }) => [start, end]).join();
  }

  isZoomed() {
    return this.limits() !== this.wholeView;
  }

  /** Zoom about the point that is pointed at, or else about the middle. A factor under 1 zooms in. */
  zoom(factor) {
    this.ranges.slice(0, this.settings.time ? 1 : 2).forEach((range, axis) => {
      const fixed = this.pointed === null ? (range.start + range.end) / 2 : [this.x, this.y][axis][this.pointed];
      range.setv({ start: fixed + (range.start - fixed) * factor, end: fixed + (range.end - fixed) * factor });
    });
  }

  // Pointing

  /** Return a function that gives a point's place in pixels, or null if the point is out of view. */
  locator() {
    const { x_scale, y_scale, bbox } = this.view.frame;
    const [across, down] = [x_scale.s_compute, y_scale.s_compute];
    return (point) => {
      const [left, top] = [across(this.x[point]), down(this.y[point])];
      return bbox.contains(left, top) ? [left, top] : null;
    };
  }

  inView() {
    return this.shown.filter(this.locator());
  }

  /** Return the point in view whose offset from a spot costs least, if it costs less than `most`. */
  cheapest([left, top], cost, most) {
    const locate = this.locator();
    let best = null;
    for (const point of this.shown) {
      const spot = locate(point);
      const price = spot ? cost(spot[0] - left, spot[1] - top, point) : Infinity;
      if (price < most) [best, most] = [point, price];
    }
    return best;
  }

  nearest(spot) {
    const upright = this.settings.time ? 0.02 : 1; // along time, it is the moment that is pointed at
    return this.cheapest(spot, (across, down) => across ** 2 + (upright * down) ** 2, REACH ** 2);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROW_KEYS) this.step(ARROW_KEYS[event.key]);
    else if (event.key in ZOOM_KEYS) this.zoom(ZOOM_KEYS[event.key]);
    else if (event.key === "0") this.reset();
    else if (event.key === "Escape") this.settings.onSelect?.([], false);
    else if (event.key !== "Enter" || this.pointed === null) return;
    else this.settings.onSelect?.([this.pointed], event.shiftKey);
    event.preventDefault();
  }

  /** Point at the next point in a direction. The first step goes to a selected point, or to the middle of the view. */
  step([right, down]) {
    const locate = this.locator();
    const from = this.pointed === null ? null : locate(this.pointed);
    if (!from) {
      const { hcenter, vcenter } = this.view.frame.bbox;
      this.point(this.selected.find(locate) ?? this.cheapest([hcenter, vcenter], Math.hypot, Infinity));
      return;
    }
    const detour = this.settings.time && right ? 1e-6 : 2;
    const cost = (dx, dy) => {
      const ahead = dx * right + dy * down;
      return ahead > 0 ? ahead + detour * Math.abs(dx * down + dy * right) : Infinity;
    };
    this.point(this.cheapest(from, cost, Infinity) ?? this.pointed);
  }

  /** Point at a point, and zoom out if it is out of view. */
  reveal(point) {
    if (!this.locator()(point)) this.reset();
    this.point(point);
  }

  point(point) {
    if (point === this.pointed) return;
    this.pointed = point;
    this.markPointed();
  }

  markPointed() {
    const spot = this.pointed === null ? null : this.locator()(this.pointed);
    if (spot) markSpot(this.pointer, spot, this.settings.describe(this.pointed));
    else this.pointer.replaceChildren();
  }

  // Drawing

  renderSoon() {
    this.rendering ??= requestAnimationFrame(() => {
      this.rendering = null;
      if (this.colours) this.render();
    });
  }

  /** Draw the points that are in view. The fewer they are, the larger their dots. */
  render() {
    const points = this.inView();
    const isSelected = new Uint8Array(this.x.length);
    for (const point of this.selected) isSelected[point] = 1;
    const selected = points.filter((point) => isSelected[point]);
    const usualSize = Math.min(Math.max(30 / points.length ** 0.25, 2.8), 9);
    const sizeOf = (point) => usualSize * this.settings.enlargement(point);
    const opacity = (points.length < 1000 ? 0.85 : 0.55) * (this.selected.length ? 0.3 : 1);

    const isCrowd = points.length > MOST_DOTS;
    const fewSelected = selected.length <= MOST_DOTS / 3;
    if (isCrowd) {
      const [crowd, locate] = [new Crowd(this.crowd, this.view.frame.bbox), this.locator()];
      for (const point of points) crowd.add(locate(point), sizeOf(point), this.colours[point], opacity ** 1.3);
      for (const point of selected) crowd.add(locate(point), sizeOf(point), this.colours[point], 1);
      crowd.show();
    }
    this.crowd.hidden = !isCrowd;
    this.dots.glyph.fill_alpha = opacity;
    this.fill(this.dots, isCrowd ? [] : points, sizeOf);
    this.fill(this.selectedDots, fewSelected || !isCrowd ? selected : [], sizeOf);
    if (this.settings.name) this.name(this.selected.length ? selected : points, sizeOf);
    this.markPointed();
  }

  fill(dots, points, sizeOf) {
    dots.data_source.data = {
      x: Float64Array.from(points, (point) => this.x[point]),
      y: Float64Array.from(points, (point) => this.y[point]),
      size: Float32Array.from(points, sizeOf),
      colour: Uint32Array.from(points, (point) => this.colours[point]),
    };
  }

  /** Name the most important of these points, as far as the names have room. */
  name(points, sizeOf) {
    const locate = this.locator();
    const boxOf = (point) => {
      const [[left, top], radius] = [locate(point), sizeOf(point) / 2];
      return { left: left - radius, right: left + radius, top: top - radius, bottom: top + radius };
    };
    const areMany = points.length > MOST_NAMED;
    const named = highest(points, this.settings.importance, areMany ? 10 : 70);
    const names = named.map((point) => ({ text: this.settings.name(point), dot: boxOf(point) }));
    markNames(this.names, names, (areMany ? named : points).map(boxOf), this.view.frame.bbox);
  }
}

/** Whether a spot lies in the box or the lasso that was drawn. Both are in pixels. */
function encloses({ type, sx0, sx1, sy0, sy1, sx, sy }, [left, top]) {
  if (type === "rect") return (left - sx0) * (left - sx1) <= 0 && (top - sy0) * (top - sy1) <= 0;
  // From a spot inside, a ray to the right crosses the lasso an odd number of times.
  let isInside = false;
  for (let end = 0, start = sx.length - 1; end < sx.length; start = end++) {
    const part = (top - sy[start]) / (sy[end] - sy[start]);
    if (sy[start] > top !== sy[end] > top && left < sx[start] + part * (sx[end] - sx[start])) isInside = !isInside;
  }
  return isInside;
}

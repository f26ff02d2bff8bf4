// What lies over a chart's canvas: names, the tooltip, and the picture of a crowd.
// Names and tooltips are page elements, so they move without a repaint, and Bokeh never reads them as TeX.

import { make, userText } from "./elements.js";

const TIP_GAP = 14;
const NAME_HEIGHT = 14;
const WIDEST_NAME = 150;
const INSISTED_NAMES = 2;
const measuringContext = Object.assign(make("canvas").getContext("2d"), { font: "11px system-ui, sans-serif" });

/** Fill `layer` with a ring around a spot, and a tooltip beside it. */
export function markSpot(layer, [left, top], contents) {
  const tip = make("div.tip", {}, ...contents);
  layer.replaceChildren(make("div.ring", { style: `left: ${left}px; top: ${top}px` }), tip);
  const [lastLeft, lastTop] = [layer.clientWidth - tip.offsetWidth, layer.clientHeight - tip.offsetHeight];
  const beside = left + TIP_GAP <= lastLeft ? left + TIP_GAP : left - TIP_GAP - tip.offsetWidth;
  const belowOrAbove = top + TIP_GAP <= lastTop ? top + TIP_GAP : top - TIP_GAP - tip.offsetHeight;
  tip.style.left = `${Math.max(beside, 0)}px`;
  tip.style.top = `${beside < 0 ? belowOrAbove : Math.min(top + TIP_GAP, lastTop)}px`;
}

/** Fill `layer` with the names that have room, each {text, dot}. Only the first few may cover any of the `dots`. */
export function markNames(layer, names, dots, frame) {
  const taken = [];
  const elements = [];
  for (const [place, { text, dot }] of names.entries()) {
    const width = Math.min(measuringContext.measureText(text).width + 2, WIDEST_NAME);
    const boxes = boxesAround(dot, width, frame).filter((box) => !taken.some((name) => meet(box, name)));
    const covered = boxes.map((box) => dots.filter((other) => meet(box, other)).length);
    const fewest = Math.min(...covered);
    if (!boxes.length || (fewest > 0 && place >= INSISTED_NAMES)) continue;
    const box = boxes[covered.indexOf(fewest)];
    taken.push(box);
    const style = `left: ${box.left}px; top: ${box.top}px; max-width: ${WIDEST_NAME}px`;
    elements.push(Object.assign(userText(text), { className: "name", style }));
  }
  layer.replaceChildren(...elements);
}

function meet(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** List the places beside a dot where a name would be inside the frame. */
function boxesAround(dot, width, frame) {
  const [centred, level] = [(dot.left + dot.right - width) / 2, (dot.top + dot.bottom - NAME_HEIGHT) / 2];
  const corners = [
    [dot.right + 3, level],
    [dot.left - 3 - width, level],
    [centred, dot.top - 1 - NAME_HEIGHT],
    [centred, dot.bottom + 1],
  ];
  return corners
    .map(([left, top]) => ({ left, top, right: left + width, bottom: top + NAME_HEIGHT }))
    .filter((box) => frame.contains(box.left, box.top) && frame.contains(box.right, box.bottom));
}

/**
 * A picture of many small dots, written pixel by pixel. For 50,000 dots, that is several times as quick as a
 * canvas's circles. WebGL would be slower still wherever there is no graphics card.
 */
export class Crowd {
  constructor(canvas, frame) {
    Object.assign(this, { canvas, frame, scale: Math.min(devicePixelRatio, 2) });
    this.image = new ImageData(Math.round(frame.width * this.scale), Math.round(frame.height * this.scale));
    this.image.data.fill(255);
  }

  /** Add a dot. Its colour is 0xRRGGBBAA. */
  add([left, top], size, colour, opacity) {
    const { data, width, height } = this.image;
    const x = (left - this.frame.left) * this.scale - 0.5;
    const y = (top - this.frame.top) * this.scale - 0.5;
    const reach = (size * this.scale) / 2 + 0.5;
    for (let row = Math.max(Math.ceil(y - reach), 0); row < Math.min(y + reach, height); row++) {
      for (let column = Math.max(Math.ceil(x - reach), 0); column < Math.min(x + reach, width); column++) {
        const cover = opacity * Math.min(reach - Math.sqrt((column - x) ** 2 + (row - y) ** 2), 1);
        if (cover <= 0) continue;
        const at = 4 * (row * width + column);
        data[at] += cover * ((colour >>> 24) - data[at]);
        data[at + 1] += cover * (((colour >>> 16) & 255) - data[at + 1]);
        data[at + 2] += cover * (((colour >>> 8) & 255) - data[at + 2]);
      }
    }
  }

  show() {
    const { left, top, width, height } = this.frame;
    const style = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
    Object.assign(this.canvas, { width: this.image.width, height: this.image.height, style });
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }
}

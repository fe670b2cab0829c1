// Draws one run: the time axis, its loops, its lanes and its memory.

import { captionsOf } from "./captions.js";
import { moment, size } from "./format.js";
import {
  AXIS_HEIGHT,
  GUTTER,
  LANE_HEIGHT,
  LOOP_HEIGHT,
  MARGIN,
  MEMORY_HEIGHT,
  NARROW,
} from "./geometry.js";
import { allPlaces, COMPUTE_LANE, highestLevel, walk } from "./layout.js";
import { data, isInView, operationOf, state, titleOf } from "./state.js";

/** @import { Geometry } from "./geometry.js" */
/** @import { Palette } from "./palette.js" */

const FADED = 0.25;
const FONT = "12px system-ui, sans-serif";
/** Iterations narrower than this many pixels have edges only in the row of loops. */
const WIDE_ITERATION = 40;

/** Runs share a scale of memory, so that their heights compare. */
const mostBytes = Math.max(1, ...data.runs.map((run) => highestLevel(run.step)));

/**
 * The least of 1, 2, 5, 10, 20 and so on that reaches a number.
 * @param {number} least
 */
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** One frame of one run's chart. */
export class Painter {
  /**
   * How much of each pixel column narrow spans cover, by lane and colour.
   * @type {Map<number, Map<keyof Palette, Float32Array>>}
   */
  #cover = new Map();
  /** @type {Place[]} */
  #marked = [];
  /** @type {Place[]} */
  #iterations = [];
  #level = { column: 0, bytes: 0 };

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Run} run
   * @param {Geometry} geometry
   * @param {Palette} palette
   */
  constructor(context, run, geometry, palette) {
    this.context = context;
    this.run = run;
    this.geometry = geometry;
    this.palette = palette;
    this.levels = new Float64Array(geometry.plotWidth);
    this.selectedName = state.selection && operationOf(state.selection).name;
  }

  paint() {
    const { context, geometry, run } = this;
    context.font = FONT;
    context.textBaseline = "middle";
    this.#frame();
    this.#axis();
    context.save();
    context.beginPath();
    context.rect(GUTTER, 0, geometry.plotWidth, geometry.height);
    context.clip();
    walk(run.step, state.view, geometry.detail, this);
    this.level(run.step.us, 0);
    this.#columns();
    this.#iterationEdges();
    this.#memory();
    this.#marks();
    context.restore();
  }

  /** @param {Place} place */
  span(place) {
    const { span } = place;
    const operation = this.run.operations[span.op];
    const { left, width, top, height } = this.geometry.box(place);
    if (span.kind === "loop") {
      this.#loop(place, span, operation);
      return;
    }
    const matches = state.matching.has(operation);
    if (operation.name === this.selectedName) {
      this.#marked.push(place);
    }
    if (width < NARROW && !matches) {
      this.#pool(span, left, left + width, 1);
      return;
    }
    // Only the fill fades, and the label takes the colour that can be read on what is left.
    const isFaded = state.query && !matches;
    this.context.globalAlpha = isFaded ? FADED : 1;
    this.#fill(this.#colour(span), left, top, Math.max(1, width - 0.6), height);
    this.context.globalAlpha = 1;
    this.#label(place, operation, isFaded ? "text" : "on-span");
  }

  /**
   * @param {Place} place a loop, or one of its iterations
   * @param {LoopSpan} loop
   * @param {Operation} operation
   */
  #loop(place, loop, operation) {
    if (place.iteration !== undefined) {
      this.#iterations.push(place);
      return;
    }
    const { left, width, top, height } = this.geometry.box(place);
    this.#fill("loop", left, top, Math.max(1, width - 0.6), height);
    if (state.folded || loop.iteration.us < this.geometry.detail.shortestIteration) {
      this.#label(place, operation, "text");
    }
  }

  /** Each iteration gets an edge; and its number, or every so many where they are narrow. */
  #iterationEdges() {
    const { context, geometry } = this;
    for (const place of this.#iterations.filter(isInView)) {
      const { trips } = /** @type {LoopSpan} */ (place.span);
      const number = (place.iteration ?? 0) + 1;
      const { left, top, height } = geometry.box(place);
      const width = (place.end - place.begin) / geometry.microsPerPixel;
      const needed = context.measureText(`${trips}`).width + 10;
      const every = Math.max(1, roundUp(needed / width));
      const isNumbered = number % every === 0 && (trips - number + 1) * width >= needed - 4;
      const edge = isNumbered || every === 1 ? height : height / 5;
      this.#fill("muted", left, top + height - edge, 1, edge);
      if (width >= WIDE_ITERATION && height > 0) {
        context.globalAlpha = 0.45;
        this.#fill("text", left, top + height, 1, geometry.memoryTop - top - height);
        context.globalAlpha = 1;
      }
      const operation = this.run.operations[place.span.op];
      if (height > 0 && isNumbered && !this.#label(place, operation, "text")) {
        this.#text(`${number}`, "text", left + 4, top + height / 2);
      }
    }
  }

  /**
   * @param {number} begin
   * @param {number} bytes
   */
  level(begin, bytes) {
    const { levels } = this;
    const column = Math.floor(this.geometry.x(begin) - GUTTER);
    const last = this.#level;
    for (let i = Math.max(0, last.column); i <= Math.min(column, levels.length - 1); i++) {
      levels[i] = Math.max(levels[i], last.bytes);
    }
    this.#level = { column, bytes };
  }

  /**
   * @param {Interval} interval
   * @param {Stretch} iteration
   */
  blur({ begin, end }, iteration) {
    for (const place of allPlaces(iteration, true)) {
      const share = (place.end - place.begin) / iteration.us;
      this.#pool(place.span, this.geometry.x(begin), this.geometry.x(end), share);
    }
    this.level(begin, highestLevel(iteration));
  }

  /**
   * @param {Span} span
   * @param {number} left
   * @param {number} right
   * @param {number} share
   */
  #pool(span, left, right, share) {
    if (span.kind === "loop") {
      return;
    }
    const columns = this.geometry.plotWidth;
    const lane = this.#cover.get(span.lane) ?? new Map();
    const colour = this.#colour(span);
    const cover = lane.get(colour) ?? new Float32Array(columns);
    this.#cover.set(span.lane, lane.set(colour, cover));
    const from = Math.max(0, left - GUTTER);
    const to = Math.min(columns, right - GUTTER);
    for (let column = Math.floor(from); column < to; column++) {
      cover[column] += share * (Math.min(to, column + 1) - Math.max(from, column));
    }
  }

  /** A column's colour is as strong as its cover, so that a crowd of short spans keeps its share. */
  #columns() {
    const { context } = this;
    for (const [lane, covers] of this.#cover) {
      const top = this.geometry.laneTop(lane);
      for (const [colour, cover] of covers) {
        context.fillStyle = this.palette[colour];
        cover.forEach((share, column) => {
          if (share > 0) {
            context.globalAlpha = Math.min(1, share) * (state.query ? FADED : 1);
            context.fillRect(GUTTER + column, top, 1, LANE_HEIGHT);
          }
        });
      }
    }
    context.globalAlpha = 1;
  }

  #frame() {
    const { geometry, run } = this;
    this.#fill("card", 0, 0, geometry.width, geometry.height);
    this.context.font = `600 ${FONT}`;
    this.#text(titleOf(run), "text", MARGIN, AXIS_HEIGHT / 2);
    this.context.font = FONT;
    if (geometry.loopRows > 0) {
      this.#text("Loops", "muted", MARGIN, AXIS_HEIGHT + LOOP_HEIGHT / 2);
    }
    for (const lane of geometry.lanes) {
      const top = geometry.laneTop(lane);
      this.#text(run.lanes[lane], "muted", MARGIN, top + LANE_HEIGHT / 2);
      this.#fill("lane", GUTTER, top, geometry.plotWidth, LANE_HEIGHT);
    }
    this.#text("Live memory", "muted", MARGIN, geometry.memoryTop + MEMORY_HEIGHT / 2);
    this.#fill("lane", GUTTER, geometry.memoryTop, geometry.plotWidth, MEMORY_HEIGHT);
  }

  #axis() {
    const { geometry } = this;
    const spacing = roundUp(110 * geometry.microsPerPixel);
    for (
      let tick = Math.ceil(state.view.begin / spacing);
      tick * spacing <= state.view.end;
      tick++
    ) {
      const x = Math.round(geometry.x(tick * spacing));
      const label = moment(tick * spacing, spacing, state.view.end);
      this.#fill("line", x, AXIS_HEIGHT / 4, 1, (AXIS_HEIGHT * 3) / 4);
      if (x + 4 + this.context.measureText(label).width <= geometry.width) {
        this.#text(label, "muted", x + 4, AXIS_HEIGHT / 2);
      }
    }
  }

  #memory() {
    const { geometry, levels } = this;
    const bottom = geometry.memoryTop + MEMORY_HEIGHT;
    const room = MEMORY_HEIGHT - 20;
    let highest = 0;
    this.context.fillStyle = this.palette.live;
    levels.forEach((bytes, column) => {
      const height = (room * bytes) / mostBytes;
      this.context.fillRect(GUTTER + column, bottom - height, 1, height);
      highest = bytes > levels[highest] ? column : highest;
    });
    const bytes = levels[highest];
    if (bytes > 0) {
      const isPeak = bytes === this.run.peak.live_bytes;
      const label = isPeak ? `peak ${size(bytes)}` : size(bytes);
      const x = GUTTER + highest;
      const top = bottom - (room * bytes) / mostBytes - 16;
      const width = this.context.measureText(label).width;
      this.#fill("text", x, top, 1, 16);
      this.#text(
        label,
        isPeak ? "link" : "text",
        highest + width + 8 < levels.length ? x + 5 : x - 4 - width,
        top + 7,
      );
    }
  }

  /** Outlines the selection, and more lightly all else of its name: its stalls, and its other run. */
  #marks() {
    const { context } = this;
    /** @param {Place} place */
    const outline = (place) => {
      const { left, width, top, height } = this.geometry.box(place);
      context.strokeRect(left, top, Math.max(1, width - 0.6), height);
    };
    context.strokeStyle = this.palette.text;
    context.setLineDash([3, 2]);
    this.#marked.forEach(outline);
    context.setLineDash([]);
    if (state.selection?.run === this.run && state.selection.place) {
      context.lineWidth = 2.5;
      outline(state.selection.place);
    }
  }

  /** @param {LaneSpan} span */
  #colour({ kind, lane, op }) {
    if (kind === "stall") {
      return "stall";
    }
    if (this.run.operations[op].collective?.synchronous) {
      return "synchronous";
    }
    return lane === COMPUTE_LANE ? "kernel" : "transfer";
  }

  /**
   * Writes the fullest caption that fits in a span, or else the start of the shortest; but an
   * iteration's number is never cut.
   * @param {Place} place
   * @param {Operation} operation
   * @param {keyof Palette} colour
   * @returns {boolean} whether anything was written
   */
  #label(place, operation, colour) {
    const { left, width, top, height } = this.geometry.box(place);
    const x = Math.max(left, GUTTER) + 5;
    const room = Math.min(left + width, GUTTER + this.geometry.plotWidth) - x - 5;
    if (room < 28 || height === 0) {
      return false;
    }
    /** @param {string} text */
    const needed = (text) => this.context.measureText(text).width;
    const captions = captionsOf(place, operation);
    const fitting = captions.find((caption) => needed(caption) <= room);
    if (!fitting && place.iteration !== undefined) {
      return false;
    }
    const shortest = captions[captions.length - 1];
    const kept = Math.max(1, (shortest.length * room) / needed(shortest) - 2);
    this.#text(fitting ?? `${shortest.slice(0, kept)}…`, colour, x, top + height / 2);
    return true;
  }

  /** @type {(text: string, colour: keyof Palette, x: number, y: number) => void} */
  #text = (text, colour, x, y) => {
    this.context.fillStyle = this.palette[colour];
    this.context.fillText(text, x, y);
  };

  /** @type {(colour: keyof Palette, x: number, y: number, width: number, height: number) => void} */
  #fill = (colour, x, y, width, height) => {
    this.context.fillStyle = this.palette[colour];
    this.context.fillRect(x, y, width, height);
  };
}

// The live bytes over time, and the label at their highest.

import { size } from "./format.js";
import { GUTTER, MEMORY_HEIGHT } from "./geometry.js";
import { highestLevel } from "./layout.js";
import { data } from "./state.js";

/** @import { Geometry } from "./geometry.js" */
/** @import { Palette } from "./palette.js" */

const LABEL_HEIGHT = 16;

/** Runs share a scale of memory, so that their heights compare. */
const mostBytes = Math.max(1, ...data.runs.map((run) => highestLevel(run.step)));

export class MemoryCurve {
  #last = { column: 0, bytes: 0 };

  /** @param {Geometry} geometry */
  constructor(geometry) {
    this.geometry = geometry;
    /** The most that is live in each column of pixels. */
    this.levels = new Float64Array(geometry.plotWidth);
  }

  /**
   * Levels come in the order of time, and each holds until the next.
   * @param {number} begin
   * @param {number} bytes
   */
  add(begin, bytes) {
    const { levels } = this;
    const column = Math.floor(this.geometry.x(begin) - GUTTER);
    const last = this.#last;
    for (let i = Math.max(0, last.column); i <= Math.min(column, levels.length - 1); i++) {
      levels[i] = Math.max(levels[i], last.bytes);
    }
    this.#last = { column, bytes };
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Palette} palette
   * @param {number} peakBytes
   */
  paint(context, palette, peakBytes) {
    const { levels } = this;
    const bottom = this.geometry.memoryTop + MEMORY_HEIGHT;
    /** @param {number} bytes */
    const heightOf = (bytes) => ((MEMORY_HEIGHT - LABEL_HEIGHT - 4) * bytes) / mostBytes;
    let highest = 0;
    context.fillStyle = palette.live;
    levels.forEach((bytes, column) => {
      context.fillRect(GUTTER + column, bottom - heightOf(bytes), 1, heightOf(bytes));
      highest = bytes > levels[highest] ? column : highest;
    });
    const bytes = levels[highest];
    if (bytes > 0) {
      const label = bytes === peakBytes ? `peak ${size(bytes)}` : size(bytes);
      const x = GUTTER + highest;
      const top = bottom - heightOf(bytes) - LABEL_HEIGHT;
      const { width } = context.measureText(label);
      context.fillStyle = bytes === peakBytes ? palette.link : palette.text;
      context.fillRect(x, top, 1, LABEL_HEIGHT);
      context.fillText(label, highest + width + 8 < levels.length ? x + 5 : x - 4 - width, top + 7);
    }
  }
}

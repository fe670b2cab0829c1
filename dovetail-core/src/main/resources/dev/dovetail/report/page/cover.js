// Spans that are too narrow to draw one by one, pooled by column of pixels.

import { clamp } from "./format.js";
import { GUTTER, LANE_HEIGHT } from "./geometry.js";
import { COMPUTE_LANE } from "./layout.js";

/** @import { Geometry } from "./geometry.js" */

export class Cover {
  /**
   * How much of each column the spans cover, by lane and colour.
   * @type {Map<number, Map<string, Float32Array>>}
   */
  #lanes = new Map();

  /** @param {Geometry} geometry */
  constructor(geometry) {
    this.geometry = geometry;
  }

  /**
   * @param {number} lane
   * @param {string} colour
   * @param {Interval} interval
   * @param {number} share how much of the interval is covered
   */
  add(lane, colour, { begin, end }, share) {
    const { geometry } = this;
    const colours = this.#lanes.get(lane) ?? new Map();
    const columns = colours.get(colour) ?? new Float32Array(geometry.plotWidth);
    this.#lanes.set(lane, colours.set(colour, columns));
    const from = Math.max(0, geometry.x(begin) - GUTTER);
    const to = Math.min(geometry.plotWidth, geometry.x(end) - GUTTER);
    for (let column = Math.floor(from); column < to; column++) {
      columns[column] += share * (Math.min(to, column + 1) - Math.max(from, column));
    }
  }

  /**
   * A column's colour is as strong as its cover, so that a crowd of short spans keeps its share.
   * @param {CanvasRenderingContext2D} context
   * @param {number} opacity of a full column
   */
  paint(context, opacity) {
    for (const [lane, colours] of this.#lanes) {
      const top = this.geometry.laneTop(lane);
      // A lane that holds only very short spans should not look empty.
      const faintest = lane === COMPUTE_LANE ? 0 : 0.2;
      for (const [colour, columns] of colours) {
        context.fillStyle = colour;
        columns.forEach((share, column) => {
          if (share > 0) {
            context.globalAlpha = clamp(share, faintest, 1) * opacity;
            context.fillRect(GUTTER + column, top, 1, LANE_HEIGHT);
          }
        });
      }
    }
    context.globalAlpha = 1;
  }
}

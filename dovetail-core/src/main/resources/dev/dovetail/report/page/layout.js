// Where spans lie on the time axis.
//
// A folded loop shows one iteration, stretched over the whole loop. So the axis stays true outside
// loops, and every span is as wide as its share of the step. An unfolded loop repeats its iteration.

import { clamp } from "./format.js";

export const COMPUTE_LANE = 0;

/**
 * @param {Stretch} step
 * @returns {Frame}
 */
export function frameOfStep(step) {
  return { stretch: step, begin: 0, scale: 1, depth: 0, index: 0 };
}

/**
 * The frame of one iteration of a loop.
 * @param {Place} loop the whole loop
 * @param {number} index
 * @param {boolean} folded
 * @returns {Frame}
 */
export function enter(loop, index, folded) {
  const { iteration, trips } = /** @type {LoopSpan} */ (loop.span);
  return {
    stretch: iteration,
    begin: folded ? loop.begin : loop.begin + index * iteration.us,
    scale: folded ? loop.frame.scale * trips : 1,
    depth: loop.frame.depth + 1,
    loop,
    index,
  };
}

/**
 * @param {Frame} frame
 * @param {Span} span
 * @returns {Place}
 */
export function placeIn(frame, span) {
  const begin = frame.begin + span.at * frame.scale;
  return { span, frame, begin, end: begin + span.us * frame.scale };
}

/**
 * One iteration of an unfolded loop, as a place in the row of loops.
 * @param {Place} loop the loop, or any of its iterations
 * @param {number} iteration
 * @returns {Place}
 */
export function iterationOf({ frame, span }, iteration) {
  const { begin, stretch } = enter(placeIn(frame, span), iteration, false);
  return { span, frame, begin, end: begin + stretch.us, iteration };
}

/**
 * The iteration of a loop that is nearest to a moment.
 * @param {Place} loop the whole loop
 * @param {number} micros
 */
export function iterationAt({ span, begin, end }, micros) {
  const { trips } = /** @type {LoopSpan} */ (span);
  return clamp(Math.floor((trips * (micros - begin)) / (end - begin)) || 0, 0, trips - 1);
}

/**
 * The same span in the same iterations, once loops are folded or unfolded.
 * @param {Place} place
 * @param {boolean} folded
 * @returns {Place}
 */
export function refolded({ frame, span }, folded) {
  return placeIn(
    frame.loop ? enter(refolded(frame.loop, folded), frame.index, folded) : frame,
    span,
  );
}

/**
 * Visits what lies in an interval; its cost follows what can be seen there, not the trip counts.
 * @param {Stretch} step
 * @param {Interval} within
 * @param {{folded: boolean, shortestIteration: number}} how
 * @param {Visitor} visitor
 */
export function walk(step, within, { folded, shortestIteration }, visitor) {
  /** @param {Frame} frame */
  function visitFrame(frame) {
    const { memory, spans } = frame.stretch;
    let level = 0;
    /** @param {number} until */
    const visitLevels = (until) => {
      for (; level < memory.length && memory[level][0] <= until; level++) {
        visitor.level(frame.begin + memory[level][0] * frame.scale, memory[level][1]);
      }
    };
    for (const span of spans) {
      const place = placeIn(frame, span);
      if (place.end < within.begin || place.begin > within.end) {
        continue;
      }
      visitor.span(place);
      if (span.kind === "loop") {
        visitLevels(span.at);
        visitLoop(place, span.iteration);
      }
    }
    visitLevels(Infinity);
  }

  /**
   * @param {Place} loop
   * @param {Stretch} iteration
   */
  function visitLoop(loop, iteration) {
    if (folded) {
      visitFrame(enter(loop, iterationAt(loop, middleOf(within)), true));
    } else if (iteration.us < shortestIteration) {
      visitor.blur(loop, iteration);
    } else {
      // A transfer may reach into the next iteration, so the one before the interval counts too.
      const first = Math.max(0, iterationAt(loop, within.begin) - 1);
      const more = iterationAt(loop, within.end) - first;
      for (let offset = 0; offset <= more; offset++) {
        visitor.span(iterationOf(loop, first + offset));
        visitFrame(enter(loop, first + offset, false));
      }
    }
  }

  visitFrame(frameOfStep(step));
}

/**
 * Each span once, in the order of time; one in a loop, in the iteration nearest to a moment.
 * @param {Stretch} step
 * @param {boolean} folded
 */
export function allPlaces(step, folded, nearMicros = 0) {
  /** @type {Place[]} */
  const places = [];
  /** @param {Frame} frame */
  const add = (frame) => {
    for (const span of frame.stretch.spans) {
      const place = placeIn(frame, span);
      places.push(place);
      if (span.kind === "loop") {
        add(enter(place, iterationAt(place, nearMicros), folded));
      }
    }
  };
  add(frameOfStep(step));
  return places.sort((a, b) => a.begin - b.begin);
}

/**
 * A lane, or for a loop a row above the lanes: -1 for the outermost, -2 for one within it.
 * @param {Place} place
 */
export function rowOf({ span, frame }) {
  return span.kind === "loop" ? -1 - frame.depth : span.lane;
}

/** @param {Interval} interval */
export function middleOf({ begin, end }) {
  return (begin + end) / 2;
}

/**
 * @param {Interval} interval
 * @param {number} micros
 */
export function distanceTo({ begin, end }, micros) {
  return Math.max(0, begin - micros, micros - end);
}

/**
 * The most bytes that are live in a stretch.
 * @param {Stretch} stretch
 * @returns {number}
 */
export function highestLevel(stretch) {
  return stretch.spans.reduce(
    (most, span) => (span.kind === "loop" ? Math.max(most, highestLevel(span.iteration)) : most),
    stretch.memory.reduce((most, [, bytes]) => Math.max(most, bytes), 0),
  );
}

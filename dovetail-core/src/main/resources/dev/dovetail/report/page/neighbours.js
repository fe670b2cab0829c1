// From one span to the next, through loops and their iterations.

import { allPlaces, distanceTo, enter, iterationOf, placeIn, rowOf } from "./layout.js";

/**
 * The place before or after another in its row.
 * @param {Place} from
 * @param {1 | -1} direction
 * @param {boolean} folded
 */
export function neighbourOf(from, direction, folded) {
  const row = rowOf(from);
  /** @type {(length: number) => number} */
  const nearEnd = (length) => (direction > 0 ? 0 : length - 1);
  /** @type {(loop: Place, index: number) => boolean} */
  const runs = ({ span }, index) => span.kind === "loop" && index >= 0 && index < span.trips;

  /** @type {(frame: Frame, start?: number) => Place | undefined} */
  const firstIn = (frame, start = nearEnd(frame.stretch.spans.length)) => {
    for (let index = start; frame.stretch.spans[index]; index += direction) {
      const place = placeIn(frame, frame.stretch.spans[index]);
      const trip = place.span.kind === "loop" ? nearEnd(place.span.trips) : undefined;
      if (rowOf(place) === row) {
        return from.iteration === undefined ? place : iterationOf(place, trip ?? 0);
      }
      const inside = trip === undefined ? undefined : firstIn(enter(place, trip, folded));
      if (inside) {
        return inside;
      }
    }
    return undefined;
  };

  /** @type {(place: Place) => Place | undefined} */
  const beyond = ({ frame, span }) => {
    const found = firstIn(frame, frame.stretch.spans.indexOf(span) + direction);
    if (found || !frame.loop) {
      return found;
    }
    return !folded && runs(frame.loop, frame.index + direction)
      ? firstIn(enter(frame.loop, frame.index + direction, false))
      : beyond(frame.loop);
  };

  return from.iteration !== undefined && runs(from, from.iteration + direction)
    ? iterationOf(from, from.iteration + direction)
    : beyond(from);
}

/**
 * Of the places that pass a test, the nearest to a moment.
 * @param {Stretch} step
 * @param {number} micros
 * @param {boolean} folded
 * @param {(place: Place) => boolean} test
 * @returns {Place | undefined}
 */
export function nearestPlace(step, micros, folded, test) {
  return allPlaces(step, folded, micros)
    .filter(test)
    .sort((a, b) => distanceTo(a, micros) - distanceTo(b, micros))[0];
}

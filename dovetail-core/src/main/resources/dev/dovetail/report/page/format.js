// Figures as people write them, to the same digits as in the terminal.

/** @param {number} micros */
export function time(micros) {
  if (micros >= 1e6) {
    return `${(micros / 1e6).toFixed(3)} s`;
  }
  return micros >= 1e3 ? `${(micros / 1e3).toFixed(2)} ms` : `${micros.toFixed(1)} µs`;
}

/**
 * A moment, with the digits that tell it from its neighbours.
 * @param {number} micros
 * @param {number} spacingMicros
 * @param {number} largestMicros which decides the unit
 */
export function moment(micros, spacingMicros, largestMicros) {
  const [unit, scale] =
    largestMicros >= 2e6 ? ["s", 1e6] : largestMicros >= 2e3 ? ["ms", 1e3] : ["µs", 1];
  const digits = Math.ceil(-Math.log10(spacingMicros / scale) - 1e-9);
  return `${(micros / scale).toFixed(clamp(digits, 0, 12))} ${unit}`;
}

/**
 * Figures that were written for a terminal, with the signs that a page has; none parts from its unit.
 * @param {string} text
 */
export function typeset(text) {
  return text
    .replace(/(\d) us\b/g, "$1 µs")
    .replace(/(\d) (µs|m?s|[KMGT]iB)\b/g, "$1\u00a0$2")
    .replaceAll(" -> ", " → ");
}

/** @param {number} bytes */
export function size(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 4);
  return power === 0
    ? `${bytes} B`
    : `${(bytes / 1024 ** power).toFixed(2)} ${"KMGT"[power - 1]}iB`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${(whole === 0 ? 0 : (100 * part) / whole).toFixed(1)}%`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * "a → b", or only one of them if they are the same.
 * @param {string[]} texts
 */
export function beforeThenAfter(texts) {
  return [...new Set(texts)].join(" → ");
}

// What is live at the memory peak: totals by kind and by source, and then each array.

import { byId } from "./dom.js";
import { count, percent, size } from "./format.js";
import { namedLink, sourceColumn, spanLink } from "./links.js";
import { figureColumn, metered, showTable, wordColumn } from "./table.js";

/** @param {Run} run */
export function showPeak(run) {
  const { live_bytes, arrays, at, kinds, lines } = run.peak;
  byId("peak").replaceChildren(
    `${size(live_bytes)} is live in ${count(arrays, "array")} at `,
    namedLink(run, at),
    `. Laid out as XLA does it, the module needs ${size(run.peak_bytes)}.`,
  );

  /** @type {(rows: Total[]) => Column<Total>[]} */
  const figures = (rows) => [
    metered(
      figureColumn("Size", (row) => row.bytes, size),
      rows,
      "live",
    ),
    figureColumn(
      "Share",
      (row) => row.bytes,
      (bytes) => percent(bytes, live_bytes),
    ),
    figureColumn(
      "Arrays",
      (row) => row.arrays,
      (number) => number.toLocaleString("en"),
    ),
    wordColumn("Largest", (row) => row.largest, "code"),
  ];
  /** @type {Column<Total>} */
  const kind = wordColumn("Kind", (row) => row.kind);
  showTable("peak-kinds", [kind, ...figures(kinds)], kinds);
  showTable("peak-lines", [sourceColumn((row) => row.source), kind, ...figures(lines)], lines);
  showArrays(run);
}

/** @param {Run} run */
function showArrays(run) {
  const { arrays, held } = run.peak;
  byId("peak-arrays").textContent =
    arrays > held.length ? `The ${held.length} largest arrays` : "Each array";
  /** @param {Held} row */
  const nameOf = (row) => run.operations[row.op].name;
  /** @type {Column<Held>[]} */
  const columns = [
    { title: "Made by", key: nameOf, cell: (row) => spanLink(run, row.op) },
    metered(
      figureColumn("Size", (row) => row.bytes, size),
      held,
      "live",
    ),
    wordColumn("Kind", (row) => row.kind, "breaks"),
    wordColumn("Shape", (row) => row.shape, "code"),
    sourceColumn((row) => row.source),
  ];
  if (held.some((row) => run.operations[row.op].op_name)) {
    columns.push(wordColumn("Operation", (row) => run.operations[row.op].op_name, "code wraps"));
  }
  showTable("peak-table", columns, held, { nameOf });
}

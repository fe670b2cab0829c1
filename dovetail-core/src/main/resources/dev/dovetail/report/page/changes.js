// What optimize did, and which kernels, lines and arrays differ between the two runs.

import { byId, signed } from "./dom.js";
import { size, time, typeset } from "./format.js";
import { sourceColumn } from "./links.js";
import { data } from "./state.js";
import { figureColumn, showTable, wordColumn } from "./table.js";

/** @param {Changes} changes */
export function showChanges({ rewrites, kinds, lines, memory, collectives }) {
  byId("rewrites").hidden = rewrites.length === 0;
  showRewrites(rewrites);

  byId("changes").hidden = [kinds, lines, memory, collectives].every((all) => all.length === 0);
  const hasSources = data.runs.some((run) => run.has_sources);
  /** @type {Column<Amount>} */
  const source = sourceColumn((row) => row.name);
  showAmounts("kind-changes", [wordColumn("Kind of kernel", (row) => row.name)], kinds, time);
  showAmounts("line-changes", [source], hasSources ? lines : [], time);
  showAmounts("memory-changes", [source, wordColumn("Kind", (row) => row.kind)], memory, size);
}

/** @param {Rewrite[]} rewrites */
function showRewrites(rewrites) {
  /** @param {Rewrite} rewrite */
  const describe = ({ description, reassociates }) =>
    typeset(description) +
    (reassociates ? " It re-associates a sum, so a result's last bits may change." : "");
  /** @type {Column<Rewrite>[]} */
  const columns = [
    { title: "Predicted step", classes: "number", cell: (row) => signed(-row.saved_us, time) },
    { title: "Kind", cell: (row) => row.kind },
    { title: "What was done", classes: "wraps wide", cell: describe },
  ];
  showTable("rewrite-table", columns, rewrites, { firstRows: rewrites.length });
}

/**
 * @param {string} id
 * @param {Column<Amount>[]} names
 * @param {Amount[]} rows
 * @param {(amount: number) => string} format
 */
function showAmounts(id, names, rows, format) {
  /** @type {Column<Amount>[]} */
  const figures = [
    figureColumn(
      "Change",
      (row) => row.after - row.before,
      (added) => signed(added, format),
    ),
    figureColumn("Before", (row) => row.before, format),
    figureColumn("After", (row) => row.after, format),
  ];
  showTable(id, [...names, ...figures], rows);
}

// Where the compute goes, each part beside its floor.

import { byId } from "./dom.js";
import { percent, time } from "./format.js";
import { sourceColumn } from "./links.js";
import { figureColumn, metered, showTable, wordColumn } from "./table.js";

/** @param {Run} run */
export function showCompute(run) {
  const { kinds, phases, scopes, lines } = run.compute;
  const floor = kinds.reduce((sum, kind) => sum + kind.floor_us, 0);
  byId("compute-total").textContent =
    kinds.length === 0
      ? "The module launches no kernel."
      : `Kernels are predicted to take ${time(run.compute_us)}. Their floor is ${time(floor)}: ` +
        "the time if each ran at the GPU's peak of arithmetic or of memory bandwidth.";

  /** @type {(id: string, name: Column<Kernels>, rows: Kernels[], more?: Column<Kernels>[]) => void} */
  const show = (id, name, rows, more = []) =>
    showTable(
      id,
      [
        name,
        metered(
          figureColumn("Time", (row) => row.time_us, time),
          rows,
          "kernel",
        ),
        figureColumn(
          "Of step",
          (row) => row.time_us,
          (micros) => percent(micros, run.step_us),
        ),
        figureColumn("Floor", (row) => row.floor_us, time),
        wordColumn("Bound by", (row) => (row.floor_us > 0 ? row.bound : "")),
        ...more,
      ],
      rows.toSorted((a, b) => b.time_us - a.time_us),
    );
  /** @type {Column<Kernels>[]} */
  const detail = [
    figureColumn(
      "Kernels",
      (row) => row.executions,
      (number) => number.toLocaleString("en"),
    ),
    figureColumn(
      "Exposed",
      (row) => row.exposed_us,
      (micros) => (micros > 0 ? time(micros) : ""),
    ),
  ];
  show(
    "kind-table",
    wordColumn("Kind", (row) => row.name),
    kinds,
  );
  // One phase, or no scope, would only repeat the total.
  show(
    "phase-table",
    wordColumn("Phase", (row) => row.name),
    phases.length > 1 ? phases : [],
  );
  show(
    "line-table",
    sourceColumn((row) => row.name),
    run.has_sources ? lines : [],
    detail,
  );
  show(
    "scope-table",
    wordColumn("Scope", (row) => row.name || "(no scope)", "code wraps"),
    scopes.some((scope) => scope.name) ? scopes : [],
    detail,
  );
}

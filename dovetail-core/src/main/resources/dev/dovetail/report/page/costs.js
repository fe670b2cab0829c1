// Where the costs came from.

import { byId, firstAndMore } from "./dom.js";
import { count, percent } from "./format.js";
import { namedLink } from "./links.js";
import { figureColumn, metered, showTable, wordColumn } from "./table.js";

/** @param {Run} run */
export function showCosts(run) {
  const { costs, profile } = run;
  /** @param {string[]} names */
  const list = (names) => firstAndMore(names, (name) => namedLink(run, name));

  if (profile) {
    const { found, missing } = profile;
    const all = count(found + missing.length, "instruction");
    const lacks = missing.length > 0 ? [" It lacks:", list(missing)] : [];
    byId("coverage").replaceChildren(
      `The profile covers ${found.toLocaleString("en")} of ${all}.`,
      ...lacks,
    );
  } else {
    byId("coverage").textContent =
      "No profile was given. With one (--profile), measured costs take the place of estimates.";
  }

  const total = costs.reduce((sum, share) => sum + share.total_us, 0);
  /** @type {Column<CostShare>[]} */
  const columns = [
    metered(
      figureColumn(
        "Share of time",
        (row) => row.total_us,
        (micros) => percent(micros, total),
      ),
      costs,
      "kernel",
    ),
    wordColumn("From", (row) => row.source),
    wordColumn("Priced by", (row) => row.meaning),
    figureColumn(
      "Operations",
      (row) => row.names.length,
      (number) => number.toLocaleString("en"),
    ),
    { title: "Costliest", cell: (row) => list(row.names) },
  ];
  showTable("cost-table", columns, costs);
}

// The collectives, and why the compute stream waits for them.

import { byId, firstAndMore, make, prose } from "./dom.js";
import { count, percent, size, time } from "./format.js";
import { sourceColumn, spanLink } from "./links.js";
import { data, state } from "./state.js";
import { figureColumn, metered, showTable, wordColumn } from "./table.js";

/** @param {Run} run */
export function showCollectives(run) {
  const all = run.operations
    .flatMap((operation, op) =>
      operation.collective ? [{ ...operation.collective, operation, op }] : [],
    )
    .sort((a, b) => b.exposed_us - a.exposed_us);
  showExposure(run, all);
  showCauses(run, all);
  showGroups(run);

  const rows = all.filter(({ operation }) => !state.query || state.matching.has(operation));
  byId("each-collective").hidden = all.length === 0;
  byId("collective-filter").textContent =
    state.query && all.length > 0
      ? `Matching the search: ${rows.length.toLocaleString("en")} of ${count(all.length, "collective")}.`
      : "";
  /** @type {Column<(typeof all)[number]>[]} */
  const columns = [
    metered(
      figureColumn("Exposed", (row) => row.exposed_us, time),
      all,
      "stall",
    ),
    { title: "Name", key: (row) => row.operation.name, cell: (row) => spanLink(run, row.op) },
    wordColumn(
      "Collective",
      (row) => row.operation.opcode + (row.synchronous ? ", synchronous" : ""),
      "breaks",
    ),
    figureColumn("Size", (row) => row.bytes, size),
    figureColumn("Group", (row) => row.group_size, String),
    figureColumn("Runs", (row) => row.executions, String),
    figureColumn("Each", (row) => row.time_us, time),
    wordColumn("Cause", (row) => data.causes[row.cause].description, "breaks"),
  ];
  if (run.has_sources) {
    columns.push(sourceColumn((row) => row.operation.source));
  }
  showTable("collective-table", columns, rows, { nameOf: (row) => row.operation.name });
}

/**
 * @param {Run} run
 * @param {Collective[]} all
 */
function showExposure(run, all) {
  const exposed = all.filter((row) => row.exposed_us > 0);
  byId("exposure").textContent =
    all.length === 0
      ? "The module has no collectives."
      : `Of ${time(run.communication_us)} of communication, the step is predicted to wait ` +
        `${time(run.exposed_us)}, for ` +
        `${exposed.length.toLocaleString("en")} of ${count(all.length, "collective")}. ` +
        "The cards say why. Hiding a collective may save less than its wait, since it then slows the " +
        "kernels beside it; the advice gives the savings. " +
        (run.at_bound
          ? "No order can help: the step is at its lower bound."
          : `No order of the same operations can beat the lower bound of ${time(run.bound_us)}.`);
}

/** @param {Run} run */
function showGroups(run) {
  const rows = run.groups.map((group) => {
    const first = run.operations[group.ops[0]];
    return { ...first, .../** @type {Collective} */ (first.collective), ...group };
  });
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = [
    metered(
      figureColumn("Exposed", (row) => row.exposed_us, time),
      rows,
      "stall",
    ),
    wordColumn("Collective", (row) => row.opcode),
    wordColumn("Shape", (row) => row.shape, "code breaks"),
    wordColumn("Mesh axis", (row) => row.axis, "breaks"),
    figureColumn("Runs", (row) => row.executions, String),
    figureColumn("Each", (row) => row.time_us, time),
    wordColumn("Bound by", (row) => row.bound),
    {
      title: "Names",
      key: (row) => row.name,
      cell: (row) => firstAndMore(row.ops, (op) => spanLink(run, op)),
    },
  ];
  if (run.has_sources) {
    columns.push(sourceColumn((row) => row.source));
  }
  showTable("group-table", columns, rows);
  const hint =
    "In an axis such as 2x[64], the brackets mark the devices that meet. --mesh gives the axes names.";
  byId("axis-hint").replaceChildren(
    ...(rows.some(({ axis }) => axis.includes("[")) ? prose(hint) : []),
  );
}

/**
 * The cards share out the exposed time of the answer, so that they add up to it.
 * @param {Run} run
 * @param {Collective[]} all
 */
function showCauses(run, all) {
  /** @param {Collective[]} some */
  const exposure = (some) => some.reduce((sum, member) => sum + member.exposed_us, 0);
  const causes = Object.entries(data.causes)
    .map(([key, cause]) => ({
      ...cause,
      micros: exposure(all.filter((collective) => collective.cause === key)),
    }))
    .filter(({ micros }) => micros > 0);
  // Where devices differ, the collectives' figures are means over them, and the step's is not.
  const whole = run.caveat ? exposure(all) : run.exposed_us;
  const rest = whole - exposure(all);
  if (rest > whole / 1000) {
    causes.push({ description: "copies and async compute", remedy: "", micros: rest });
  }
  const mean = run.caveat ? " on average" : "";
  byId("causes").replaceChildren(
    ...causes
      .sort((a, b) => b.micros - a.micros)
      .map(({ description, remedy, micros }) =>
        make(
          "div",
          "",
          make("strong", "", description),
          make(
            "div",
            "",
            `${time(micros)} exposed${mean}, ${percent(micros, run.step_us)} of the step`,
          ),
          make("div", "muted", ...prose(remedy)),
        ),
      ),
  );
}

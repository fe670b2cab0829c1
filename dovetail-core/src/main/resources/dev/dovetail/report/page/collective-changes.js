// The collectives that differ between the two runs, each with links to its spans in both.

import { firstAndMore, signed } from "./dom.js";
import { beforeThenAfter, size, time } from "./format.js";
import { sourceLink, spanLink } from "./links.js";
import { data, titleOf } from "./state.js";
import { figureColumn, showTable, wordColumn } from "./table.js";

/** @param {Change[]} changes */
export function showCollectiveChanges(changes) {
  const rows = changes.map((change) => ({ ...change, sides: sidesOf(change) }));
  /** @typedef {(typeof rows)[number]} Row */
  /** @typedef {Row["sides"][number]} Side */

  /** @param {Row} row */
  const present = (row) => row.sides.filter((side) => side.ops.length > 0);
  /** @type {(title: string, key: (side: Side) => number, format: (value: number) => string) => Column<Row>} */
  const figure = (title, key, format) => ({
    title,
    classes: "number",
    key: (row) => key(present(row).toReversed()[0]),
    cell: (row) => beforeThenAfter(present(row).map((side) => format(key(side)))),
  });
  /** @param {Row} row */
  const sources = (row) => {
    const { run, ops } = present(row).toReversed()[0];
    return [...new Set(ops.map((op) => run.operations[op].source))].filter(Boolean);
  };

  /** @type {Column<Row>[]} */
  const columns = [
    figureColumn(
      "Exposed",
      (row) => row.after.exposed_us - row.before.exposed_us,
      (micros) => signed(micros, time),
    ),
    wordColumn("Change", (row) => row.description, "breaks"),
    ...data.runs.map((run, index) => ({
      title: titleOf(run),
      key: (/** @type {Row} */ row) => run.operations[row.sides[index].ops[0]]?.name ?? "",
      cell: (/** @type {Row} */ row) =>
        firstAndMore(row.sides[index].ops, (op) => spanLink(run, op)),
    })),
    wordColumn("Collective", (row) => row.opcode),
    figure("Group", ({ run, ops }) => run.operations[ops[0]].collective?.group_size ?? 0, String),
    figure("Runs", (side) => side.executions, String),
    figure("Bytes a step", (side) => side.bytes, size),
  ];
  if (data.runs.some((run) => run.has_sources)) {
    columns.push({
      title: "Source",

      key: (row) => sources(row)[0] ?? "",
      cell: (row) => firstAndMore(sources(row), sourceLink),
    });
  }
  showTable("change-table", columns, rows);
}

/**
 * Where only some of a row's collectives have turned, the links to those come first.
 * @param {Change} change
 */
function sidesOf({ before, after }) {
  const sides = [before, after].map((side, index) => ({ ...side, run: data.runs[index] }));
  const gained = Math.sign(after.synchronous_bytes - before.synchronous_bytes);
  /** @param {Operation} operation */
  const stream = ({ collective }) => (collective?.synchronous ? 1 : -1);
  const streams = sides.map(
    ({ run, ops }) =>
      new Map(ops.map((op) => [run.operations[op].name, stream(run.operations[op])])),
  );
  return sides.map((side, index) => {
    /** @param {number} op */
    const hasTurned = (op) => {
      const operation = side.run.operations[op];
      const expected = index === 0 ? -gained : gained;
      return Number(
        stream(operation) === expected && streams[1 - index].get(operation.name) !== expected,
      );
    };
    return { ...side, ops: side.ops.toSorted((a, b) => hasTurned(b) - hasTurned(a)) };
  });
}

// What to do: the best change beside the answer, and the others in their rank below it.

import { byId, make, prose } from "./dom.js";
import { count, typeset } from "./format.js";
import { sectionLink, sourceLink } from "./links.js";
import { data } from "./state.js";

export function showAdvice() {
  const [best, ...others] = data.advice;
  const { label, text } = data.answer[data.answer.length - 1];
  byId("action-label").textContent = data.runs.length > 1 ? `After: ${label}` : label;
  byId("action").append(...(best ? describeAdvice(best) : [make("p", "action", ...prose(text))]));
  if (others.length > 0) {
    byId("action").append(sectionLink("advice", `${count(others.length, "more change")} to make`));
  }
  byId("advice").hidden = others.length === 0;
  byId("advice-list").append(...others.map((item) => make("li", "", ...describeAdvice(item))));
}

/** @param {Advice} advice */
function describeAdvice({ kind, finding, action, source, gain }) {
  const place = source ? [" at ", sourceLink(source)] : [];
  return [
    make(
      "p",
      "advice-title",
      make("span", "", make("strong", "", kind), ...place),
      make("strong", "", gain && `Predicted: ${typeset(gain)}`),
    ),
    make("p", "action", ...prose(typeset(action))),
    make("p", "muted", ...prose(typeset(finding))),
  ];
}

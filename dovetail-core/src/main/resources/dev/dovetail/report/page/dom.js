// The only ways in which the page is built. Strings become text nodes, never markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(string | Node)[]} children
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) {
    element.className = classes;
  }
  element.append(...children);
  return element;
}

/**
 * @param {string | Node} label
 * @param {string} classes
 * @param {() => void} action
 */
export function button(label, classes, action) {
  const element = make("button", classes, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Sentences, in which a command's flag is never broken at its dashes.
 * @param {string} text
 */
export function prose(text) {
  return text
    .split(/((?<![\w-])--[a-z][\w-]{1,60})/)
    .map((part, index) => (index % 2 === 1 ? make("span", "flag", part) : part));
}

/**
 * A figure, underlined as far as its share reaches.
 * @param {string | Node} text
 * @param {number} share
 * @param {string} colour
 */
export function meter(text, share, colour) {
  const element = make("span", `meter ${colour}`, text);
  element.style.setProperty("--share", `${100 * (share || 0)}%`);
  return element;
}

/**
 * A change, of which more is bad; nothing if it rounds to nothing.
 * @param {number} added
 * @param {(amount: number) => string} format
 */
export function signed(added, format) {
  const amount = format(Math.abs(added));
  if (amount === format(0)) {
    return "";
  }
  return added > 0 ? make("span", "bad", `+${amount}`) : make("span", "good", `-${amount}`);
}

/**
 * The first of some things, and a button that shows the rest.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string | Node} show
 */
export function firstAndMore(items, show) {
  /** @param {Item[]} some */
  const lines = (some) => some.map((item) => make("div", "", show(item)));
  const list = make("div", "", ...lines(items.slice(0, 1)));
  if (items.length > 1) {
    const more = button(`and ${(items.length - 1).toLocaleString("en")} more`, "rest", () => {
      more.replaceWith(...lines(items.slice(1)));
      list.children[1].querySelector("button")?.focus({ preventScroll: true });
    });
    list.append(more);
  }
  return list;
}

/**
 * Makes a change, and scrolls so that an element stays where it was on the screen.
 * @param {Element} element
 * @param {() => void} change
 */
export function holdingStill(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  scrollBy(0, element.getBoundingClientRect().top - top);
}

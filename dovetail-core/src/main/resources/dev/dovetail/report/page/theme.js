// The page follows the system's theme until the reader picks the other, which is then remembered.

import { byId } from "./dom.js";
import { announce } from "./state.js";

const THEME_KEY = "dovetail-theme";

export function connectTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const other = () =>
    (dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark";
  const show = () => {
    byId("theme").textContent = other() === "dark" ? "Dark" : "Light";
    announce("view");
  };
  dataset.theme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
  byId("theme").addEventListener("click", () => {
    const theme = other();
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(THEME_KEY, theme));
    show();
  });
  system.addEventListener("change", show);
  show();
}

/**
 * A sandboxed frame, as in a notebook, has no storage; the choice then lasts until a reload.
 * @template Result
 * @param {(storage: Storage) => Result} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

// Zoom and search for the picture that flamegraph.c draws. It reads all that it needs from there.
"use strict";

(() => {
  /**
   * @typedef {object} Box
   * @property {Element} element
   * @property {string} name
   * @property {number} start In the profile's unit, like `width`.
   * @property {number} width
   * @property {number} depth
   */

  /** @param {string} id */
  const byId = (id) => /** @type {Element} */ (document.getElementById(id));

  /** @param {Element} element @param {string} attribute */
  const numbersIn = (element, attribute) =>
    (element.getAttribute(attribute) ?? "").split(" ").map(Number);

  const [margin = 0, graphWidth = 0, characterWidth = 0] = numbersIn(byId("boxes"), "data-layout");

  /** @type {Box[]} Each comes after its parent, and those of a row from left to right. */
  const boxes = Array.from(byId("boxes").children, (element) => {
    const [start = 0, width = 0, depth = 0] = numbersIn(element, "data-at");
    const tooltip = element.firstElementChild?.textContent ?? "";
    return { element, name: tooltip.slice(0, tooltip.lastIndexOf("\n")), start, width, depth };
  });
  const root = boxes[0];
  if (!root) return;

  /** @param {string} name @param {number} pixels */
  function label(name, pixels) {
    const room = Math.floor((pixels - 6) / characterWidth);
    if (room < 3) return "";
    if (name.length <= room) return name;
    const characters = Array.from(name.replace(/^[^([< ]*\/(?=.*\.)/, ""));
    return characters.length <= room
      ? characters.join("")
      : `${characters.slice(0, room - 1).join("")}…`;
  }

  /** @param {Box} outer @param {Box} inner */
  const holds = (outer, inner) =>
    outer.depth <= inner.depth &&
    outer.start <= inner.start &&
    inner.start + inner.width <= outer.start + outer.width;

  /** @param {Box} target */
  function zoom(target) {
    const scale = graphWidth / target.width;
    for (const box of boxes) {
      const isInside = holds(target, box);
      const isAbove = !isInside && holds(box, target);
      box.element.classList.toggle("hidden", !isInside && !isAbove);
      box.element.classList.toggle("above", isAbove);
      if (!isInside && !isAbove) continue;

      const x = margin + (isAbove ? 0 : (box.start - target.start) * scale);
      const pixels = isAbove ? graphWidth : box.width * scale;
      const [, rectangle, text] = Array.from(box.element.children);
      rectangle?.setAttribute("x", `${x}`);
      rectangle?.setAttribute("width", `${pixels}`);
      text?.setAttribute("x", `${x + 3}`);
      text?.replaceChildren(label(box.name, pixels));
    }
  }

  /** A name such as main.(*T).Put is no valid regex, so it is sought as text. @param {string} text */
  function matcherFor(text) {
    try {
      const pattern = new RegExp(text);
      return (/** @type {string} */ name) => pattern.test(name) || name.includes(text);
    } catch {
      return (/** @type {string} */ name) => name.includes(text);
    }
  }

  /** @param {string} text */
  const search = (text) => {
    const matches = matcherFor(text);
    let matched = 0;
    let coveredTo = 0;
    for (const box of boxes) {
      const isMatch = text !== "" && box !== root && matches(box.name);
      box.element.classList.toggle("match", isMatch);
      // A match inside another is counted once.
      if (isMatch && box.start >= coveredTo) {
        matched += box.width;
        coveredTo = box.start + box.width;
      }
    }
    const share = ((100 * matched) / root.width).toFixed(2);
    byId("found").textContent = text && `${text}: the matches drawn are ${share}% of the width`;
  };

  const ask = () => search(window.prompt("Find functions, by text or regex") ?? "");
  const reset = () => {
    zoom(root);
    search("");
  };

  for (const box of boxes) box.element.addEventListener("click", () => zoom(box));
  byId("search").addEventListener("click", ask);
  byId("reset").addEventListener("click", reset);
  byId("search").classList.remove("hidden");
  byId("reset").classList.remove("hidden");
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") reset();
    if (event.key === "/") {
      event.preventDefault();
      ask();
    }
  });
})();

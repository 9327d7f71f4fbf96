// A click zooms to a box. "Search" marks the boxes whose names hold a text.
"use strict";
(() => {
  const [WIDTH, PADDING, LETTER_WIDTH] = [1200, 4, 6.8];
  const boxes = Array.from(document.querySelectorAll("g"), (group) => {
    const [title, rect, text] = Array.from(group.children);
    const [x, y, width] = ["x", "y", "width"].map((name) => Number(rect.getAttribute(name)));
    const tip = title.textContent ?? "";
    return { group, rect, text, x, y, width, name: tip.slice(0, tip.lastIndexOf(" (")) };
  });

  /** @param {(typeof boxes)[number]} target */
  function zoom(target) {
    const scale = WIDTH / target.width;
    for (const { group, rect, text, x, width, name } of boxes) {
      const left = Math.max(0, (x - target.x) * scale);
      const shown = Math.min(WIDTH, (x + width - target.x) * scale) - left;
      const room = Math.floor((shown - 2 * PADDING) / LETTER_WIDTH);
      group.style.display = shown > 0.01 ? "" : "none";
      rect.setAttribute("x", `${left}`);
      rect.setAttribute("width", `${Math.max(0, shown)}`);
      text.setAttribute("x", `${left + PADDING}`);
      if (room < 3) text.textContent = "";
      else text.textContent = name.length > room ? `…${name.slice(1 - room)}` : name;
    }
  }

  /** @param {Element} button */
  function search(button) {
    const part = prompt("Find the functions whose names hold:")?.toLowerCase();
    let [covered, end] = [0, 0];
    // Each box comes before those beneath it, so a match inside another adds nothing.
    for (const { group, x, width, name } of boxes) {
      const isMatch = Boolean(part && name.toLowerCase().includes(part));
      group.classList.toggle("match", isMatch);
      if (isMatch && x + width / 2 > end) [covered, end] = [covered + width, x + width];
    }
    button.textContent = part ? `${((100 * covered) / WIDTH).toFixed(1)}% in the marked boxes · Search` : "Search";
  }

  for (const box of boxes) box.group.addEventListener("click", () => zoom(box));
  const button = document.getElementById("search");
  button?.addEventListener("click", () => search(button));
})();

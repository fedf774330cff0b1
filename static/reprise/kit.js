// Small behaviours that any page can ask for with an attribute.

// data-confirm="Question?" on a form or on its button.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

// data-copy="#id" on a button copies that element's text.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.querySelector(button.dataset.copy);
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(source.value ?? source.innerText);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard over plain http.
    window.getSelection().selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
  setTimeout(() => (button.textContent = label), 2000);
});

// Unfold writes a chosen file's name into the nearest text box, which in our forms is another field.
document.addEventListener("DOMContentLoaded", () => (window.fileInputUpdatePath = () => {}));

// A switch reloads the page. Give it the focus back, so that a keyboard keeps its place.
const switches = () => [...document.querySelectorAll(".rp-switch")];
document.addEventListener("submit", (event) => {
  if (!event.defaultPrevented && event.submitter?.matches(".rp-switch:focus-visible")) {
    sessionStorage.setItem("rp-switch", switches().indexOf(event.submitter));
  }
});
// Not sooner: Unfold moves a list into its scrollbox, which drops the focus.
window.addEventListener("load", () => {
  switches()[sessionStorage.getItem("rp-switch")]?.focus({ preventScroll: true });
  sessionStorage.removeItem("rp-switch");
});

// On a page that Back has restored, the same form sent again is no double click.
window.addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  for (const form of document.querySelectorAll("form[method=post]")) {
    form.insertAdjacentHTML("beforeend", '<input type="hidden" name="restored">');
  }
});

// A panel that refreshes itself must not go stale in silence.
document.addEventListener("htmx:afterRequest", (event) => {
  const notice = document.getElementById("rp-stale");
  const { failed, xhr } = event.detail;
  if (notice) notice.hidden = !(failed || xhr?.status === 0);
});

// data-polite on such a panel: leave it be while it is out of sight, or while someone is using it.
const inUse = (panel) =>
  panel.hasAttribute?.("data-polite") &&
  (document.hidden || panel.querySelector(":focus-visible, :active, details[open]"));
document.addEventListener("htmx:beforeRequest", (event) => {
  if (inUse(event.detail.elt)) event.preventDefault();
});
document.addEventListener("htmx:beforeSwap", (event) => {
  if (inUse(event.detail.target)) event.detail.shouldSwap = false;
});

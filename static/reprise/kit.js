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

// On a phone, a section's last tabs are off the edge.
window.addEventListener("load", () => {
  const tab = document.querySelector(".rp-section-tabs > [aria-current]");
  if (tab) tab.parentNode.scrollLeft = tab.offsetLeft - tab.parentNode.offsetLeft - 48;
});

// A switch reloads the page. It must come back under the finger, or with the keyboard's focus.
const switches = () => [...document.querySelectorAll(".rp-switch")];
document.addEventListener("submit", ({ defaultPrevented, submitter }) => {
  if (defaultPrevented || !submitter?.matches(".rp-switch")) return;
  const place = {
    path: location.pathname,
    index: switches().indexOf(submitter),
    top: submitter.getBoundingClientRect().top,
    focused: submitter.matches(":focus-visible"),
  };
  sessionStorage.setItem("rp-switch", JSON.stringify(place));
});
const switched = JSON.parse(sessionStorage.getItem("rp-switch"));
sessionStorage.removeItem("rp-switch");
if (switched?.path === location.pathname) {
  // What it did is said at the foot of the screen, where that pushes nothing down.
  document.documentElement.classList.add("rp-switched");
  const comeBack = () => {
    const control = switches()[switched.index];
    if (control) scrollBy(0, control.getBoundingClientRect().top - switched.top);
    if (switched.focused) control?.focus({ preventScroll: true });
  };
  document.addEventListener("DOMContentLoaded", comeBack);
  window.addEventListener("load", comeBack); // Unfold has moved things by then.
  document.addEventListener("click", (event) => event.target.closest("#rp-messages")?.remove());
}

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

// Selecting rows for a bulk action: a box for the whole page, and a running count.
document.addEventListener("change", ({ target }) => {
  const form = target.closest("[data-bulk]");
  if (!form || target.type !== "checkbox") return;
  const rows = [...form.querySelectorAll("[name=ids]")];
  const page = form.querySelector("[data-select-page]");
  const { everything } = form.elements;

  if (target === page || target === everything) rows.forEach((row) => (row.checked = target.checked));
  const chosen = rows.filter((row) => row.checked).length;
  page.checked = chosen === rows.length;
  page.indeterminate = chosen > 0 && !page.checked;
  // "All" must never act on a row that was just unticked.
  if (everything && !page.checked) everything.checked = false;

  const count = form.querySelector("output");
  count.value = chosen ? `${everything?.checked ? count.dataset.total : chosen} selected` : "";
});

// data-draft="key" on a box: what is typed there outlasts the other buttons, until it is sent.
const draftKey = (box) => `rp-draft:${box.dataset.draft}`;
for (const box of document.querySelectorAll("[data-draft]")) {
  const keep = () => sessionStorage.setItem(draftKey(box), box.value);
  if (box.defaultValue) keep();
  box.addEventListener("input", keep);
  box.form.addEventListener("submit", () => sessionStorage.removeItem(draftKey(box)));
  // Also after Back, when the browser would put an answer that has gone into the box again.
  window.addEventListener("pageshow", () => (box.value = sessionStorage.getItem(draftKey(box)) ?? ""));
}

document.addEventListener("change", ({ target }) => {
  // data-submits on a list: choosing is the whole action.
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  // data-inserts="name" on a list: the choice is typed into that box, to be edited before it goes.
  if (target.matches("[data-inserts]")) {
    const box = target.form.elements[target.dataset.inserts];
    box.setRangeText(target.value, box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
    target.value = "";
  }
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("[data-draft]")) target.form.requestSubmit();
});

// data-keep-scroll="key" on a list: opening one of its rows does not lose the place.
for (const list of document.querySelectorAll("[data-keep-scroll]")) {
  const key = `rp-scroll:${list.dataset.keepScroll}`;
  if (list.querySelector("[aria-current]")) list.scrollTop = sessionStorage.getItem(key);
  list.addEventListener("click", () => sessionStorage.setItem(key, list.scrollTop));
}

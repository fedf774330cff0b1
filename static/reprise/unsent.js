// Gives back what was typed into a page whose sign-in ended. See core/guard/unsent.py.
// It is kept in this tab alone, until the next page, and never includes a password or a file.
(() => {
  const notice = document.getElementById("rp-unsent");
  const store = `rp-unsent-${notice.dataset.user}`;
  const TICKED = ["checkbox", "radio"];
  const NEVER_KEPT = ["password", "file", "hidden", "submit", "button", "fieldset", "output"];
  const OF_THE_PAGE = ["csrfmiddlewaretoken", "shown", "next", "restored"];

  // Its hidden values tell one person's form from another's, wherever on the page it now stands.
  const identity = (form) =>
    form.getAttribute("id") ??
    [...form.querySelectorAll("[type=hidden]")]
      .filter((input) => !OF_THE_PAGE.includes(input.name))
      .reduce((text, input) => `${text} ${input.name}=${input.value}`, form.getAttribute("action"));

  // With the values goes what the page showed, so that a change made meanwhile is still noticed.
  const fields = () =>
    [...document.querySelectorAll("form[method=post]")].flatMap((form) => {
      const all = [...form.elements].filter((field) => field.name && !field.disabled);
      const typed = all.filter((field) => !NEVER_KEPT.includes(field.type));
      const shown = typed.length ? all.filter((field) => field.name === "shown") : [];
      const key = (field) => [identity(form), field.name, TICKED.includes(field.type) && field.value];
      return [...shown, ...typed].map((field) => [JSON.stringify(key(field)), field]);
    });

  const read = (field) => {
    if (field.options) return [...field.selectedOptions].map((option) => option.value);
    return TICKED.includes(field.type) ? field.checked : field.value;
  };
  const write = (field, value) => {
    if (JSON.stringify(read(field)) === JSON.stringify(value)) return;
    if (field.options) for (const one of field.options) one.selected = value.includes(one.value);
    else field[TICKED.includes(field.type) ? "checked" : "value"] = value;
    field.closest("details")?.setAttribute("open", "");
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  };

  const keep = () => {
    const isText = (field) => ["text", "textarea"].includes(field.type);
    const kept = fields().map(([key, field]) => [key, { value: read(field), text: isText(field) }]);
    sessionStorage.setItem(store, JSON.stringify(kept));
  };
  document.addEventListener("submit", keep);

  // A panel that refreshes itself must not show the login page.
  let hasTyped = false;
  document.addEventListener("input", () => (hasTyped = true));
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (!new URL(event.detail.xhr.responseURL).pathname.endsWith("/login/")) return;
    event.detail.shouldSwap = false;
    if (!hasTyped) return location.reload();
    keep();
    const login = new URL(event.detail.xhr.responseURL);
    login.search = new URLSearchParams({ next: `${location.pathname}${location.search}#unsent` });
    location.assign(login);
  });

  const waiting = new Map(JSON.parse(sessionStorage.getItem(store)));
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith("rp-unsent-")) sessionStorage.removeItem(name);
  }
  if (location.hash !== "#unsent") return;
  history.replaceState(null, "", location.pathname + location.search);
  notice.hidden = false;

  // Text whose box is gone is shown in the notice, to be copied.
  const giveBack = () => {
    for (const [key, field] of fields()) {
      if (!waiting.has(key)) continue;
      write(field, waiting.get(key).value);
      waiting.delete(key);
    }
    const quotes = [...waiting.values()]
      .filter(({ text, value }) => text && value)
      .map(({ value }) =>
        Object.assign(document.createElement("p"), { className: "rp-quote", textContent: value }),
      );
    document.getElementById("rp-unplaced").replaceChildren(...quotes);
  };
  window.addEventListener("load", giveBack);
  document.addEventListener("htmx:afterSettle", giveBack);
})();

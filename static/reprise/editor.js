// The campaign form: field buttons and stepping through contacts.

const form = document.getElementById("rp-editor");
const refresh = () => form.dispatchEvent(new Event("input", { bubbles: true }));
let lastValue = null;
let lastEvent = null;

// Back from the next page asks the server for what was saved: `draft` tells it which draft that was.
const address = new URL(form.action + location.search);
if (form.elements.draft) address.searchParams.set("draft", form.elements.draft.value);
history.replaceState(null, "", address);
form.addEventListener("submit", () => {
  window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
});

// Back from anywhere else, the browser restores the chosen template, but not its variables' boxes.
window.addEventListener("pageshow", ({ persisted }) => {
  const { template } = form.elements;
  if (!persisted && template.value && !template.selectedOptions[0].defaultSelected) {
    template.dispatchEvent(new Event("change"));
  }
});

form.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-takes-fields]")) lastValue = target;
});

form.addEventListener("click", ({ target }) => {
  const { field, word, event, person, language } = target.closest("button")?.dataset ?? {};
  if (field) insert(`{${field}}`);
  else if (word) addWord(word);
  else if (event) form.elements.on_event.value = event;
  else if (person) [form.elements.person.value, form.elements.language.value] = [person, ""];
  else if (language) form.elements.language.value = language;
  else return;
  refresh();
});

// The parts that follow a trigger are asked for only while there is one.
function followKind() {
  const { kind, on_event: eventName, when_they_write: writing } = form.elements;
  if (kind.value !== "trigger") return;
  if (writing.value === "only") writing[0].checked = true;
  form.dispatchEvent(new Event("rp-trigger"));
  if (eventName.value !== lastEvent) form.dispatchEvent(new Event("rp-event"));
  lastEvent = eventName.value;
}
form.addEventListener("input", followKind);
window.addEventListener("pageshow", followKind);

function addWord(label) {
  const input = form.elements.reply_words;
  const words = input.value.split(",").map((word) => word.trim());
  input.value = [...new Set([...words, label.replace(/\s*[,;،，、]\s*/g, " ")])].filter(Boolean).join(", ");
}

function insert(text) {
  const inputs = [...form.querySelectorAll("[data-takes-fields]:enabled")];
  const input = lastValue?.isConnected ? lastValue : inputs.find((i) => !i.value) ?? inputs[0];
  input.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  input.focus();
}

// A fallback means something only beside a field.
function showFallbacks() {
  for (const input of form.querySelectorAll("[data-takes-fields]")) {
    const fallback = input.closest(".rp-value").lastElementChild;
    fallback.hidden = !input.value.includes("{") && !fallback.querySelector(".rp-error");
  }
}
form.addEventListener("input", showFallbacks);
showFallbacks();

form.addEventListener("htmx:afterSettle", ({ detail }) => {
  if (detail.target.id !== "rp-values") return;
  lastEvent = null;
  refresh();
});

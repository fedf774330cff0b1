// The template form shows the fields of the chosen format. The others keep their text, unsent.

const form = document.getElementById("rp-editor");

function showFields() {
  const { format, card_count: cards } = form.elements;
  for (const part of form.querySelectorAll("[data-formats], [data-card]")) {
    const { formats, card } = part.dataset;
    const applies = card ? Number(card) <= cards.value : formats.split(" ").includes(format.value);
    part.hidden = part.disabled = !applies;
  }
}
form.addEventListener("input", showFields);
window.addEventListener("pageshow", showFields);
showFields();

// Headers' files are sent only with the form. A preview is told their names, and they are drawn here.

const form = document.getElementById("rp-editor");
const inputs = () => [...form.querySelectorAll("[type=file][data-slot]")];
const identity = (input) => `${input.name} ${input.accept}`;
const chosen = new Map();

function remember({ target }) {
  if (!inputs().includes(target)) return;
  const [file] = target.files;
  URL.revokeObjectURL(chosen.get(identity(target))?.picture);
  const picture = file?.type.startsWith("image/") && URL.createObjectURL(file);
  chosen.set(identity(target), file && { file, picture });
}
form.addEventListener("input", remember, { capture: true });

form.addEventListener("htmx:configRequest", ({ detail: { parameters } }) => {
  for (const input of inputs()) {
    delete parameters[input.name];
    if (input.files.length) parameters[`${input.name}:named`] = input.files[0].name;
  }
});

form.addEventListener("htmx:afterSwap", () => {
  for (const input of inputs()) {
    const { file, picture } = chosen.get(identity(input)) ?? {};
    if (file && !input.files.length) {
      // The input itself was drawn afresh.
      const carrier = new DataTransfer();
      carrier.items.add(file);
      input.files = carrier.files;
    }
    const frame = form.querySelector(`#rp-preview .is-image[data-slot="${input.dataset.slot}"]`);
    if (picture) frame?.replaceChildren(Object.assign(new Image(), { src: picture, alt: file.name }));
  }
});

// A carousel's preview is drawn afresh at each key, and stays at the card that is being filled in.
let card = 1;
form.addEventListener("focusin", ({ target }) => {
  card = target.closest("[data-card]")?.dataset.card ?? card;
});
form.addEventListener("htmx:afterSwap", () => {
  const strip = form.querySelector("#rp-preview .rp-cards");
  const shown = strip?.children[card - 1];
  if (shown) strip.scrollLeft = shown.offsetLeft - strip.children[0].offsetLeft;
});

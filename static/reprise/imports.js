// Refuses a file that is too large before it is sent, and says that a long upload is under way.
const uploadForm = document.getElementById("upload");
const chosen = uploadForm.elements.file;

chosen.addEventListener("change", () => {
  const most = Number(chosen.dataset.mostBytes);
  const tooLarge = chosen.files[0]?.size > most;
  chosen.setCustomValidity(tooLarge ? `The limit is ${most / 2 ** 20} MB. Split the file.` : "");
  chosen.reportValidity();
});

uploadForm.addEventListener("submit", () => {
  uploadForm.querySelector("[role=status]").textContent = "Uploading and checking the file…";
});

// Shows what the terms in the form earn, while they are edited.

const UNKNOWN = '<p class="notice bad">The house did not answer, so the figures are unknown.</p>';
const form = document.getElementById("settings");
let timer, latest = 0;

async function preview() {
  const fields = new URLSearchParams(new FormData(form));
  for (const name of ["csrfmiddlewaretoken", "seen"]) fields.delete(name);
  const mine = ++latest;
  const response = await fetch(`${form.dataset.odds}?${fields}`).catch(() => undefined);
  // The figures of earlier terms must not stand beside these.
  const text = response?.ok && !response.redirected ? await response.text() : UNKNOWN;
  const drawn = new DOMParser().parseFromString(text, "text/html").body;
  if (mine === latest) document.getElementById("odds").replaceChildren(...drawn.childNodes);
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, 250);
});
if (form.querySelector(".notice, .errorlist")) preview();

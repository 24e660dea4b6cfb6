// Shows what the terms in the form earn, while they are edited.

const form = document.getElementById("settings");
let timer, latest = 0;

async function preview() {
  const fields = new URLSearchParams(new FormData(form));
  fields.delete("csrfmiddlewaretoken");
  const mine = ++latest;
  const response = await fetch(`${form.dataset.odds}?${fields}`);
  const drawn = new DOMParser().parseFromString(await response.text(), "text/html").body;
  if (mine === latest && response.ok && !response.redirected) document.getElementById("odds").replaceChildren(...drawn.childNodes);
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, 250);
});
if (form.querySelector(".notice, .errorlist")) preview();

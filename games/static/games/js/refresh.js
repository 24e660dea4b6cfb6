// Keeps the part of a page marked data-refresh="SECONDS" up to date, unless it is being used.

const part = document.querySelector("[data-refresh]");
// Forms get a new CSRF token each time, which is no reason to redraw.
const signature = (element) => element.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
let shown = signature(part);

const inUse = () =>
  part.querySelector(":focus-visible, :active") || [...part.querySelectorAll("input:not([type=hidden])")].some((input) => input.value);

async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Background": "1" } });
  // The session has ended. A form that is being filled in stays, and is kept when it is sent.
  if (response.redirected) return inUse() || location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(part.id);
  if (!fresh || signature(fresh) === shown || inUse()) return;
  shown = signature(fresh);
  part.hidden = fresh.hidden;
  part.replaceChildren(...fresh.childNodes);
}

// A failed fetch leaves the page as it is, and the next one tries again.
setInterval(() => document.hidden || refresh().catch(() => {}), 1000 * part.dataset.refresh);

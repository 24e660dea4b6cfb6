// Keeps a double click, or a reload, from sending a page's form a second time.

// After this long the request was probably stopped or lost, and the form may be sent again.
const PATIENCE_MS = 10_000;
let sentAt = -Infinity;

addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (performance.now() - sentAt < PATIENCE_MS) event.preventDefault();
  else sentAt = performance.now();
});
addEventListener("pageshow", () => (sentAt = -Infinity));

// The browser forgets that this page answered a form, so reloading only fetches it.
history.replaceState(history.state, "");

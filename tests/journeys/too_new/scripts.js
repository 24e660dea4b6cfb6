// The linter's own test: `make lint` fails if a line here is no longer refused.

export const lookbehind = /(?<= )a/; // eslint-disable-line es-x/no-regexp-lookbehind-assertions, compat/compat
export const built = new RegExp("(?<! )a"); // eslint-disable-line es-x/no-regexp-lookbehind-assertions, compat/compat
export const sorted = (list) => list.toSorted(); // eslint-disable-line es-x/no-array-prototype-tosorted
export const last = (list) => list.findLast(Boolean); // eslint-disable-line es-x/no-array-prototype-findlast-findlastindex
export const groups = Object.groupBy([], String); // eslint-disable-line es-x/no-object-groupby
export const limit = AbortSignal.timeout(1); // eslint-disable-line no-restricted-properties
export const lock = navigator.userActivation; // eslint-disable-line compat/compat
export const open = (menu) => menu.showPopover(); // eslint-disable-line no-restricted-syntax
export const shown = document.querySelector(":popover-open"); // eslint-disable-line no-restricted-syntax
await limit; // eslint-disable-line es-x/no-top-level-await

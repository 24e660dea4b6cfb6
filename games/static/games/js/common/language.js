// Sentences and numbers in the page's language: the twin of ledger/core/languages.py.

const page = document.documentElement;
// English has no catalogue.
const CATALOGUE = new Map(Object.entries(JSON.parse(document.getElementById("catalogue")?.textContent ?? "{}")));
const [FSI, PDI] = ["\u2068", "\u2069"];
const RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc";
const OTHER_WAY = new RegExp(page.dir === "rtl" ? `[^${RIGHT_TO_LEFT} \u200c]` : `[${RIGHT_TO_LEFT}]`);

export const LANGUAGE = page.lang;
export const NOTATION = JSON.parse(page.dataset.notation);
// Sent with each request, so that a page keeps its language when another tab switches.
export const IN_LANGUAGE = { "X-Language": LANGUAGE };

export const numerals = (text, notation = NOTATION) => String(text).replace(/[0-9]/g, (digit) => notation.numerals[digit]);

// Keeps text that may run the other way, such as a name, from reordering its neighbours.
export const isolate = (text) => (OTHER_WAY.test(text) && !(text.startsWith(FSI) && text.endsWith(PDI)) ? FSI + text + PDI : text);

const show = (value) => (value instanceof Node ? value : typeof value === "number" ? numerals(value) : isolate(value));
const filled = (text, values) => text.split(/\{(\w+)\}/).map((part, place) => (place % 2 ? show(values[part]) : part));

// A whole sentence, with each `{name}` filled in. `make messages` finds only a plain "string".
export const say = (text, values) => sayNodes(text, values).join("");

// For a sentence that holds elements.
export const sayNodes = (text, values = {}) => filled(CATALOGUE.get(text) ?? text, values);

const PLURALS = new Intl.PluralRules(LANGUAGE);
const FORMS = ["zero", "one", "two", "few", "many", "other"].filter((form) => PLURALS.resolvedOptions().pluralCategories.includes(form));

// For a sentence whose form depends on its `{count}`.
export function sayCount(one, many, count, values = {}) {
  const forms = CATALOGUE.get(one) ?? [count === 1 ? one : many];
  return filled(forms[FORMS.indexOf(PLURALS.select(count))] ?? forms.at(-1), { ...values, count }).join("");
}

// What a game calls one of its actions or choices.
export const named = (family, value) => CATALOGUE.get(`${family}.${value}`) ?? value.replaceAll("_", " ");
// The label for a move that was made.
export const played = (action) => CATALOGUE.get(`played.${action}`) ?? named("action", action);

export const sentence = (text) => say("{text}.", { text: text[0].toUpperCase() + text.slice(1) });
export const allOf = (items) => items.reduce((first, second) => say("{first} and {second}", { first, second }));
export const either = (items) => items.reduce((first, second) => say("{first} or {second}", { first, second }));

// English follows the browser's own order of day and month. Gaming days are Gregorian in every language.
export const showTime = (time, parts) => new Date(time).toLocaleString(LANGUAGE === "en" ? [] : LANGUAGE, { calendar: "gregory", ...parts });

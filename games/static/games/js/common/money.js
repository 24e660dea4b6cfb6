// Amounts as people read and type them: the twin of ledger/money.py.

const page = document.documentElement.dataset;
const HOUSE = { code: page.currency, symbol: page.symbol, digits: Number(page.digits) };
const MAX_AMOUNT = 1e12;
const WIDE = /[\s\uff01-\uff5e\uffe0-\uffe6]/g;
const NUMBER = /^([0-9]*|[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\2[0-9]{3})*)(?:\.([0-9]*))?$/;

export const UNIT = 10 ** HOUSE.digits;

export function plain(amount, { digits } = HOUSE) {
  const text = String(Math.abs(amount)).padStart(digits + 1, "0");
  const whole = text.slice(0, text.length - digits).replace(/\B(?=(\d{3})+$)/g, ",");
  return digits ? `${whole}.${text.slice(-digits)}` : whole;
}

export function money(amount, currency = HOUSE) {
  const gap = /^\p{L}+$/u.test(currency.symbol) ? "\u00a0" : "";
  return `${amount < 0 ? "−" : ""}${currency.symbol}${gap}${plain(amount, currency)}`;
}

export const signed = (amount, write = money) => (amount > 0 ? "+" : "") + write(amount);

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });
// Cut, so that a stack never reads as more than it is.
const fiveDigits = (size) => size - (size % 10 ** Math.max(String(size).length - 5, 0));

// For a seat, which has room for ten characters. The symbol goes first, and then the last digits.
export function brief(amount) {
  const size = Math.abs(amount);
  const text = [money(size), plain(size)].find(({ length }) => length <= 10) ?? COMPACT.format(fiveDigits(size) / UNIT);
  return amount < 0 ? `−${text}` : text;
}

export function parseMoney(typed, least = 1, currency = HOUSE) {
  const { code, symbol, digits } = currency;
  const sign = `(?:${code}|${symbol.replace(/[$.]/g, "\\$&")})`;
  const text = typed.replace(WIDE, (found) => found.normalize("NFKC")).trim().replace(new RegExp(`^${sign}\\s*|\\s*${sign}$`, "i"), "");
  if (!text) throw new Error("Enter an amount.");
  if ("-−(".includes(text[0])) throw new Error("An amount cannot be negative.");
  const number = text.length < 40 && text !== "." && NUMBER.exec(text);
  if (!number) {
    if (/^[0-9., ]*,[0-9.]*$/.test(text)) throw new Error("Use a point for decimals, and commas only between thousands.");
    throw new Error(`That is not an amount in ${code}. Write it in digits, like ${money(1000 * 10 ** digits, currency)}.`);
  }
  const [, whole, , fraction = ""] = number;
  if (fraction.length > digits) throw new Error(`${code} has ${digits || "no"} decimal places, and that has ${fraction.length}.`);
  if (digits === 3 && /^\d+,\d+$/.test(text)) throw new Error("That comma could mark thousands or decimals. Leave it out, or use a point.");
  const amount = Number(whole.replace(/\D/g, "") + fraction.padEnd(digits, "0"));
  if (amount < least || amount > MAX_AMOUNT) throw new Error(`An amount runs from ${money(least, currency)} to ${money(MAX_AMOUNT, currency)}.`);
  return amount;
}

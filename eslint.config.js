// Refuses what the oldest browsers lack. `browserslist` in package.json names them.

import { createRequire } from "node:module";

import compat from "eslint-plugin-compat";
import esX from "eslint-plugin-es-x";

const require = createRequire(import.meta.url);
// Pairs such as ["safari", "15.4"], by the names that MDN's tables use.
const oldest = require("./package.json").browserslist.map((query) => query.replace("ios_saf", "safari_ios").split(" >= "));
const tooNew = ({ __compat: { support } }) =>
  oldest.some(([browser, version]) => ![support[browser]].flat().some((span) => parseFloat(String(span.version_added).replace("≤", "")) <= version));
// eslint-plugin-compat misses static members, such as `AbortSignal.timeout`.
const statics = Object.entries(require("@mdn/browser-compat-data").api).flatMap(([object, members]) =>
  Object.keys(members).filter((name) => name.endsWith("_static") && tooNew(members[name]))
    .map((name) => ({ object, property: name.replace("_static", ""), message: "The oldest browsers lack this." })));

const language = esX.configs["flat/restrict-to-es2022"];
// Every array has methods of these names, so only a known iterator is refused them.
const ofIterators = Object.keys(language.rules).filter((rule) => /no-iterator-prototype-(every|filter|find|flatmap|foreach|map|reduce|some|take)$/.test(rule));
// eslint-plugin-compat cannot tell what an element's methods belong to.
const TOO_NEW = "/popover|checkVisibility|startViewTransition|showPicker|requestClose|setHTML|moveBefore|^inert$|scrollend|:has\\(/i";

export default [
  compat.configs["flat/recommended"],
  language,
  {
    languageOptions: { ecmaVersion: 2022 },
    // Without types, `toSorted` and the like are known only by name.
    settings: { "es-x": { aggressive: true }, lintAllEsApis: true },
    rules: {
      ...Object.fromEntries(ofIterators.map((rule) => [rule, ["error", { aggressive: false }]])),
      // In ES2022, but not in Safari 15.4, or not sound there.
      "es-x/no-class-static-block": "error",
      "es-x/no-regexp-lookbehind-assertions": "error",
      "es-x/no-top-level-await": "error",
      "no-restricted-properties": ["error", ...statics],
      "no-restricted-syntax": ["error", {
        selector: `Identifier[name=${TOO_NEW}], Literal[value=${TOO_NEW}]`,
        message: "The oldest browsers lack this.",
      }],
    },
  },
];

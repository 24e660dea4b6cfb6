// Refuses styles that the oldest browsers lack. `browserslist` in package.json names them.

export default {
  plugins: ["stylelint-no-unsupported-browser-features"],
  rules: {
    "plugin/no-unsupported-browser-features": [true, { ignorePartialSupport: true }],
    // Those that the plugin does not know.
    "property-disallowed-list": ["translate", "rotate", "scale"],
    "selector-pseudo-class-disallowed-list": ["popover-open", "modal", "user-valid", "user-invalid"],
    "function-disallowed-list": ["color-mix", "light-dark", "oklch", "oklab"],
  },
};

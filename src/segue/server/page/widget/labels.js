// The chat's own words in the visitor's language. The server has put that language's in LABELS.
/* global LABELS */

/** Returns the translation of an English label, with `value` in the place of "{}". */
export function tr(label, value) {
  const translated = Object.hasOwn(LABELS, label) ? LABELS[label] : label;
  return value === undefined ? translated : translated.replace("{}", value);
}

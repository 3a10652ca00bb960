// Reading, rounding and showing numbers.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const rounded = (value, digits = 4) => Number(value.toPrecision(digits));

/** Whole parts keep all their digits, and tiny values get an exponent. */
export function shown(value) {
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return String(size >= 1000 ? Math.round(value) : rounded(value));
}

/** A number with a decimal point or comma, or NaN. */
export const typedNumber = (text) => text.trim() ? Number(text.replace(",", ".")) : NaN;

/** The parts of a flag's list. Between semicolons, a comma is a decimal one. */
export function listParts(text) {
  const parts = text.includes(";") ? text.replaceAll(",", ".").split(";") : text.split(",");
  return parts.map((part) => part.trim());
}

/** The largest of 1, 2 and 5 times a power of ten that does not exceed the limit. */
export function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return [5, 2, 1].map((digit) => digit * power).find((step) => step <= limit) ?? power;
}

export function lengthText(mm) {
  if (mm >= 0.1) return `${rounded(mm)} mm`;
  return mm >= 1e-3 ? `${rounded(mm * 1e3)} µm` : `${rounded(mm * 1e6)} nm`;
}

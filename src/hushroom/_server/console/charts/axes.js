// Scales and their ticks.

const DAY = 86_400_000;

/** Maps the stretch from `low` to `high` onto pixels. */
export const scale = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low || 1)) * (to - from);

export function extent(values) {
  const known = values.filter(Number.isFinite);
  return known.length
    ? [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))]
    : [0, 0];
}

/** Round ticks that cover the values, each as [value, label]. */
export function numberTicks(values, count, { whole = false, plain = false } = {}) {
  let [low, high] = extent(values);
  if (high - low <= Math.abs(high) * 1e-12) high = low + (Math.abs(low) || 1);
  const rough = (high - low) / Math.max(1, count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(
    whole ? 1 : 0,
    power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10),
  );
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step - 1e-9)];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const notation =
    size >= 1e15 || size < 1e-4 ? "scientific" : step >= 1000 && !plain ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", {
    notation,
    maximumSignificantDigits: 13,
    useGrouping: !plain,
  });
  return Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step + 0).map((each) => [
    each,
    each ? format.format(each) : "0",
  ]);
}

/** Ticks within two times, on whole years, months, days or minutes. */
export function timeTicks(low, high, count) {
  const days = (high - low) / DAY / Math.max(1, count);
  const labelled = (times, parts) => {
    const format = new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
    return times
      .filter((each) => each >= low && each <= high)
      .map((each) => [each, format.format(each)]);
  };
  const multiples = (step, from, to) =>
    Array.from(
      { length: Math.floor(to / step) - Math.floor(from / step) + 1 },
      (_, n) => (Math.floor(from / step) + n) * step,
    );
  if (days > 14) {
    const step = [1, 2, 3, 6].find((each) => each * 31 >= days) ?? 12 * Math.ceil(days / 366);
    const month = (time) =>
      12 * (new Date(time).getUTCFullYear() - 2000) + new Date(time).getUTCMonth();
    const times = multiples(step, month(low), month(high)).map((each) => Date.UTC(2000, each));
    return labelled(times, step < 12 ? { month: "short", year: "numeric" } : { year: "numeric" });
  }
  const date = { day: "numeric", month: "short" };
  if (days > 0.5 || (low % DAY === 0 && high % DAY === 0))
    return labelled(multiples(Math.max(1, Math.ceil(days)) * DAY, low, high), date);
  const minutes = [1, 5, 15, 60, 180, 360].find((each) => each >= days * 1440) ?? 720;
  return labelled(multiples(minutes * 60_000, low, high), {
    ...date,
    hour: "2-digit",
    minute: "2-digit",
  });
}

/** A date or a timestamp as a number. One with no zone is in UTC. */
export function timeOf(text) {
  const iso = String(text).replace(" ", "T");
  return Date.parse(/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);
}

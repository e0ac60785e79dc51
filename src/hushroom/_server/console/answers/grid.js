// Reads an answer: which columns are measures, which name the groups, and how each cell is written.

const NUMERIC = /^(integer|number|decimal)/;
const TEMPORAL = /^(date|timestamp)/;

export class Grid {
  #digits;

  /** A held answer comes with no types, and a room's with no intervals. */
  constructor(answer) {
    const { rows, intervals } = answer.exact ?? answer;
    this.columns = answer.columns;
    this.rows = rows;
    this.intervals = intervals ?? [];
    this.lines = [...rows.keys()];
    const all = [...this.columns.keys()];
    this.types =
      answer.types ??
      all.map((n) => (rows.some((row) => typeof row[n] === "number") ? "number" : "text"));
    this.noisy = all.filter((n) => this.intervals.some((row) => row[n]));
    const numbers = all.filter((n) => this.isNumeric(n));
    const others = all.filter((n) => !this.isNumeric(n));

    // Numbers with no interval are measures too, unless they are needed to tell the rows apart.
    this.keys = others.filter(
      (n, index) =>
        !index || this.count(others.slice(0, index + 1)) > this.count(others.slice(0, index)),
    );
    const spare = numbers.filter((n) => !this.noisy.includes(n));
    while (spare.length > (this.noisy.length ? 0 : 1) && this.count(this.keys) < rows.length)
      this.keys.push(spare.shift());
    this.keys.sort((a, b) => a - b);
    this.measures = this.noisy.length ? this.noisy.filter((n) => this.isNumeric(n)) : spare;
    this.#digits = all.map((n) => this.#digitsOf(n));
  }

  isNumeric = (column) => NUMERIC.test(this.types[column]);
  isTemporal = (column) => TEMPORAL.test(this.types[column]);
  interval = (line, column) => this.intervals[line]?.[column] ?? null;
  count = (columns) => this.groups(columns).length;

  /** The lines that agree on some columns. */
  groups(columns) {
    const found = new Map();
    for (const line of this.lines) {
      const key = JSON.stringify(columns.map((n) => this.rows[line][n]?.toString() ?? null));
      if (!found.has(key)) found.set(key, []);
      found.get(key).push(line);
    }
    return [...found.values()];
  }

  label = (line, columns) => columns.map((n) => this.text(line, n)).join(" · ");

  /** A cell, or one end of its interval. */
  text(line, column, value = this.rows[line][column]) {
    if (value === null) return "NULL";
    if (this.isTemporal(column))
      return String(value)
        .replace("T", " ")
        .replace(/ 00:00:00$/, "");
    if (!this.isNumeric(column))
      return value === "" ? '""' : String(value).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
    if (this.keys.includes(column)) return String(value);
    if (typeof value !== "number")
      return String(value).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
    const rounded = this.types[column] === "integer" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return (
      (rounded ? "≈" : "") +
      value.toLocaleString("en", { signDisplay: "negative", ...this.#digits[column] })
    );
  }

  intervalText(line, column) {
    const ends = this.interval(line, column);
    return (
      ends &&
      ends
        .map((end, side) => (end === null ? ["−∞", "∞"][side] : this.text(line, column, end)))
        .join(" to ")
    );
  }

  /** Digits far below the noise say nothing, so a column shows two of its narrowest interval. */
  #digitsOf(column) {
    const fixed = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });
    const closed = this.lines
      .map((line) => this.interval(line, column))
      .filter((ends) => ends && !ends.includes(null));
    const width = closed
      .map(([low, high]) => Number(high) - Number(low))
      .reduce((least, each) => (each > 0 ? Math.min(least, each) : least), Infinity);
    const scale = this.types[column].match(/,\s*(\d+)\)/)?.[1];
    if (this.types[column] === "integer") return fixed(0);
    if (width < Infinity)
      return fixed(Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(width)))));
    if (scale) return fixed(Math.min(20, Number(scale)));
    return {
      maximumSignificantDigits: 6,
      maximumFractionDigits: 2,
      roundingPriority: "morePrecision",
    };
  }
}

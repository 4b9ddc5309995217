// Sums as people read them, in the same form as the terminal's.

const grouped = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

export function showCount(count: number): string {
  return grouped.format(count);
}

// Three significant digits, or all those before the point.
export function showNumber(value: number): string {
  if (value >= 99.95) return showCount(value);
  const decimals = value >= 9.995 ? 1 : 2;
  // Sizes often lie exactly halfway, where the terminal's form has the even digit.
  const digits = value * 10 ** decimals;
  const isHalfway = Number.isInteger(value * 8) && digits % 2 === 0.5;
  return (isHalfway ? Math.floor(digits) / 10 ** decimals : value).toFixed(decimals);
}

function scaled(amount: number, step: number, units: string[]): string {
  if (amount === 0) return "0";
  let value = amount;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return `${unit === 0 ? Math.round(value) : showNumber(value)} ${units[unit]}`;
}

export function showSize(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

export function showTime(time: number): string {
  return scaled(time, 1000, ["ns", "us", "ms", "s"]);
}

export function showRate(bytesPerSecond: number): string {
  return bytesPerSecond === 0 ? "0" : `${showSize(bytesPerSecond)}/s`;
}

export function showShare(part: number, whole: number): string {
  const percent = Math.round((100 * part) / whole);
  if (percent === 0 && part > 0) return "<1%";
  return percent === 100 && part < whole ? ">99%" : `${percent}%`;
}

// A time since the start of the trace, with enough digits to tell apart two that `step` separates.
export function showMoment(time: number, step: number): string {
  return `${(time / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(step))))} s`;
}

// For an axis, where "2.00 MiB" is just "2 MiB".
export function withoutZeros(text: string): string {
  return text.replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1");
}

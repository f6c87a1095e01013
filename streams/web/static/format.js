// Numbers and times as words. Times are in the service's zone, and their age is by its clock.

let now = Date.now();
let timeZone = "UTC";

export function setClock(status) {
  now = Date.parse(status.now);
  timeZone = status.settings.timezone;
}

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${+(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`);
export const sum = (values) => Object.values(values).reduce((total, value) => total + value, 0);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Only certainty is shown as 1. */
export const risk = (value) => (value === null ? "–" : (value < 1 ? Math.min(value, 0.999) : 1).toFixed(3));

const show = (time, parts) => new Date(time).toLocaleString("en-GB", { timeZone, ...parts });
export const clock = (time) => show(time, { hour: "2-digit", minute: "2-digit" });

export function moment(time) {
  const year = Math.abs(now - Date.parse(time)) > 180 * 86_400_000 ? "numeric" : undefined;
  return `${show(time, { weekday: "short", day: "numeric", month: "short", year })}, ${clock(time)}`;
}

/** A date without a time, as the API gives it. */
export const day = (date) => show(date, { day: "numeric", month: "short", timeZone: "UTC" });

export function duration(seconds) {
  const units = [["d", 86_400], ["h", 3600], ["min", 60]];
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${number(Math.round(seconds / size))} ${unit}`;
}

/** "Wed 4 Feb, 08:30 to 12:45", with the second day if it is another. */
export function span({ start, end }) {
  const sameDay = show(start, { dateStyle: "short" }) === show(end, { dateStyle: "short" });
  if (moment(start) === moment(end)) return moment(start);
  return `${moment(start)} to ${(sameDay ? clock : moment)(end)}`;
}

export const secondsBetween = (start, end) => (Date.parse(end) - Date.parse(start)) / 1000;

export function ago(time) {
  if (time === null) return "never";
  const seconds = (now - Date.parse(time)) / 1000;
  return seconds < 5 ? "just now" : `${duration(seconds)} ago`;
}

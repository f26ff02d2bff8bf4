// What sets the selected rows apart from the others. Every row counts once, whatever its weight.

import { highest, tally } from "./data.js";

const MOST_LISTED = 6;
const LEAST_DIFFERENCE = 0.25; // in standard deviations
const LEAST_SHARE_DIFFERENCE = 0.1;
const BEYOND_CHANCE = 2.58; // a random selection passes this v-test once in a hundred times

function mean(values, rows) {
  let [sum, count] = [0, 0];
  for (const row of rows) {
    if (!Number.isFinite(values[row])) continue;
    sum += values[row];
    count++;
  }
  return { value: sum / count, count };
}

function deviationOf(values) {
  const known = values.filter(Number.isFinite);
  const overall = mean(known, known.keys()).value;
  return Math.sqrt(known.reduce((sum, value) => sum + (value - overall) ** 2, 0) / known.length);
}

/** Return the v-test of two groups whose means lie `difference` standard deviations apart. */
function vTest(difference, count, otherCount) {
  const all = count + otherCount;
  return Math.abs(difference) * Math.sqrt((count * otherCount * (all - 1)) / all ** 2);
}

/**
 * Estimate how far the rows lie from the others in each fitted column, in that column's standard deviations.
 * Each column is regressed on the scores. With no others, 0 is the fit's mean. `measured` columns are left out.
 */
export function fittedDifferences(data, rows, others, measured = []) {
  const shifts = data.components.map(({ scores }) => mean(scores, rows).value - (mean(scores, others).value || 0));
  const differences = new Float64Array(data.fitted);
  data.components.forEach(({ correlations }, component) => {
    const factor = shifts.reduce((sum, shift, index) => sum + shift * data.regression[index][component], 0);
    for (let column = 0; column < data.fitted; column++) differences[column] += factor * correlations[column];
  });
  for (const { column } of measured) differences[column] = 0;
  return largest(Array.from(differences, (difference, column) => ({ column, difference })));
}

/** Measure how far the rows lie from the others in each fitted column whose values the page holds. */
export function measuredDifferences(data, rows, others) {
  const held = data.kept.map((field) => field.fitted).filter(Boolean);
  return held
    .map(({ column, values }) => {
      return { column, difference: (mean(values, rows).value - mean(values, others).value) / deviationOf(values) };
    })
    .filter(({ difference }) => Number.isFinite(difference));
}

/** Return the few differences that are worth listing, the largest first. */
export function largest(differences) {
  const size = ({ difference }) => Math.abs(difference);
  return highest(differences, size, MOST_LISTED).filter((each) => size(each) >= LEAST_DIFFERENCE);
}

/** List the fields in which the rows clearly differ from the others: by their mean, or by one class's share. */
export function fieldDifferences(data, rows, others) {
  const found = data.fields
    .filter((field) => !data.naming.includes(field))
    .map((field) => (field.scale ? amountDifference(field, rows, others) : classDifference(field, rows, others)))
    .filter((difference) => difference?.vTest >= BEYOND_CHANCE);
  return highest(found, (difference) => difference.vTest, MOST_LISTED);
}

function amountDifference(field, rows, others) {
  if (field.scale !== "number") return null;
  const [inside, outside] = [mean(field.amounts, rows), mean(field.amounts, others)];
  const difference = (inside.value - outside.value) / deviationOf(field.amounts);
  if (Math.abs(difference) < LEAST_DIFFERENCE) return null;
  return { field, inside: inside.value, outside: outside.value, vTest: vTest(difference, inside.count, outside.count) };
}

function classDifference(field, rows, others) {
  const otherCounts = tally(field.levels, others);
  const differences = [];
  for (const [level, count] of tally(field.levels, rows)) {
    const otherCount = otherCounts.get(level) ?? 0;
    const [inside, outside] = [count / rows.length, otherCount / others.length];
    // One or two rows of a rare class would pass the v-test, which assumes larger counts.
    if (!level || count < 3 || inside - outside < LEAST_SHARE_DIFFERENCE) continue;
    const overall = (count + otherCount) / (rows.length + others.length);
    const difference = (inside - outside) / Math.sqrt(overall * (1 - overall));
    differences.push({ field, level, inside, outside, vTest: vTest(difference, rows.length, others.length) });
  }
  return highest(differences, (difference) => difference.vTest, 1)[0];
}

/** List the columns that are most to blame for the rows that lie beyond a limit, with their mean shares. */
export function causes(data, rows) {
  const { blamedColumns, blamedShares } = data.controlChart;
  const each = blamedColumns.length / data.rows.length;
  const blamed = rows.filter((row) => blamedColumns[row * each] >= 0);
  const shares = new Map();
  for (const row of blamed) {
    for (let at = row * each; at < (row + 1) * each && blamedColumns[at] >= 0; at++) {
      shares.set(blamedColumns[at], (shares.get(blamedColumns[at]) ?? 0) + blamedShares[at] / 1000 / blamed.length);
    }
  }
  const worst = highest(shares, ([, share]) => share, MOST_LISTED).filter(([, share]) => share >= 0.01);
  return { rows: blamed.length, columns: worst.map(([column, share]) => ({ column, share })) };
}

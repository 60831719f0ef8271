// SPDX-License-Identifier: GPL-2.0-or-later
// Draws delivery.html.

const [GREY, BLUE, ORANGE] = COLOURS;
const PANELS = 6;
const MOST_BARS = 12;

const rows = data.rows;
const noun = data.by === 'qos' ? 'QOS' : data.by;
const nouns = data.by === 'qos' ? noun : `${noun}s`;
const unit = `${data.tres === 'cpu' ? 'CPU' : data.tres}-hours`;
const hasShares = rows.some((row) => row.shares !== null);

const sum = (group, key) => group.reduce((total, row) => total + row[key], 0);
const orDash = (value, format) => value === null ? '–' : format(value);
// With hundreds of accounts, most have well under one percent.
const part = (value) => value > 0 && value < 0.00995 ? `${(100 * value).toFixed(2)}%` : percent(value);
const hours = (value) => value.toLocaleString('en', {
  minimumFractionDigits: data.total.hours < 100 ? 2 : 0,
  maximumFractionDigits: data.total.hours < 100 ? 2 : 0});
const moment = (time) => time.replace('T00:00:00', '').replace('T', ' ');
const PERCENT_TICKS = {maxTicksLimit: 6, format: {
  style: 'percent', minimumFractionDigits: 0, maximumFractionDigits: 3}};

// The rows under each account's name, and under null those at the top.
const below = new Map([[null, []]]);
const depths = new Map([[null, -1]]);
rows.forEach((row, i) => {
  row.history = data.histories[i];
  depths.set(row.name, depths.get(row.parent) + 1);
  if (!below.has(row.parent)) below.set(row.parent, []);
  below.get(row.parent).push(row);
});
const levels = [...below.keys()];
const chosenLevel = () => below.get(levels[Number(byId('level').value)]);

function writeFindings() {
  byId('subject').textContent = `${count(data.total.jobs)} jobs and ${hours(data.total.hours)} ` +
      `${shown(unit)}, from ${moment(data.from_text)} until ${moment(data.to_text)}, by ${noun}. ` +
      `Source: ${shown(data.trace)}.`;
  const say = (...words) => byId('findings').append(element('p', words));
  const entitled = rows.filter((row) => row.shares !== null && !below.has(row.name))
      .sort((a, b) => (b.usage - b.shares) - (a.usage - a.shares));
  const tell = (lead, row) => say(lead, element('strong', brief(row.name)),
      ` got ${part(row.usage)} of the ${unit} with ${part(row.shares)} of the shares`,
      row.mean_wait === null ? '.' : `, and waited ${span(row.mean_wait)} on average.`);
  if (!data.shares_assumed && entitled.length > 1) {
    const [most, least] = [entitled[0], entitled.at(-1)];
    if (most.usage > most.shares) tell('Furthest above its shares: ', most);
    if (least.usage < least.shares) tell('Furthest below: ', least);
  }
  if (data.total.started > 0) {
    say(`Half of all jobs started within ${span(data.total.median_wait)}, and 95% within ` +
        `${span(data.total.p95_wait)}. The mean wait was ${span(data.total.mean_wait)}.`);
  }
  for (const {message} of data.warnings.slice(0, 20)) say(element('small', `Note: ${message}.`));
}

let totals = null;

function drawTotals() {
  // One that was promised much and got nothing matters as much as a heavy one.
  const weight = (row) => Math.max(row.usage, row.shares);
  const all = [...chosenLevel()].sort((a, b) => weight(b) - weight(a));
  const drawn = all.slice(0, MOST_BARS);
  const rest = all.slice(MOST_BARS);
  byId('totals-note').textContent = rest.length === 0 ? `Each one's part of all ${shown(unit)}.` :
      `The largest ${drawn.length}. The other ${count(rest.length)} got ${part(sum(rest, 'usage'))}` +
      (hasShares ? ` with ${part(sum(rest, 'shares'))} of the shares.` : '.');
  const bars = (label, key, colour) => ({
    label, backgroundColor: colour, maxBarThickness: 28, data: drawn.map((row) => row[key])});
  totals?.destroy();
  totals = new Chart(byId('totals'), {
    type: 'bar',
    data: {labels: drawn.map((row) => brief(row.name)), datasets: [
      ...hasShares ? [bars(data.shares_assumed ? 'Equal shares' : 'Shares', 'shares', GREY)] : [],
      bars('Delivered', 'usage', BLUE)]},
    options: {
      indexAxis: 'y',
      scales: {x: {ticks: PERCENT_TICKS}, y: {grid: {display: false}, ticks: {autoSkip: false}}},
      plugins: {tooltip: {callbacks: {label: (item) => `${item.dataset.label}: ${part(item.raw)}`}}}},
  });
}

function drawSizes() {
  if (data.sizes.length === 0) return byId('sizes-section').remove();
  const [length, name] = unitFor(Math.max(...data.sizes.map((size) => size.p95_wait)));
  const bars = (label, key, colour) => ({label, backgroundColor: colour, maxBarThickness: 36,
    data: data.sizes.map((size) => size[key] / length)});
  new Chart(byId('sizes'), {
    type: 'bar',
    data: {labels: data.sizes.map(sizeName), datasets: [
      bars('Median', 'median_wait', COLOURS[6]), bars('Mean', 'mean_wait', BLUE),
      bars('95th percentile', 'p95_wait', ORANGE)]},
    options: {
      scales: {x: {title: {display: true, text: 'CPUs'}, grid: {display: false}},
        y: {min: 0, title: {display: true, text: `Wait (${name})`}}},
      plugins: {tooltip: {callbacks: {
        label: (item) => `${item.dataset.label}: ${span(item.raw * length)}`}}}},
  });
}

function drawPanel(row) {
  const canvas = element('canvas', []);
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', `Delivered to ${shown(row.name)} over time`);
  const figures = ` got ${part(row.usage)}` +
      (row.shares === null ? '' : `, shares ${part(row.shares)}`);
  const drawable = row.history.length > 0;
  byId('history').append(element('div', [
    element('h3', [brief(row.name), element('small', figures)]),
    drawable ? element('div', canvas, 'chart') :
        element('p', row.hours > 0 ? 'Too little to be charted.' : 'Nothing was used.', 'quiet')]));
  if (!drawable) return [];
  const datasets = [{label: 'Delivered', backgroundColor: BLUE, data: row.history, order: 1,
    categoryPercentage: 1, maxBarThickness: 60}];
  if (row.shares !== null) {
    datasets.push({type: 'line', label: 'Shares', data: data.times.map(() => row.shares),
      borderColor: '#1c2530', borderDash: [4, 4], borderWidth: 1.5,
      pointStyle: 'line', pointRadius: data.times.length === 1 ? 50 : 0, pointHoverRadius: 0});
  }
  const byDay = ['day', 'week', 'month', 'year'].includes(data.step);
  const labels = data.times.map(
      (time) => byDay ? time.slice(0, 10) : time.slice(5, 16).replace('T', ' '));
  return [new Chart(canvas, {
    type: 'bar',
    data: {labels, datasets},
    options: {
      interaction: {mode: 'index', intersect: false},
      plugins: {legend: {display: false}, tooltip: {callbacks: {
        label: (item) => `${item.dataset.label}: ${orDash(item.raw, part)}`}}},
      scales: {x: {grid: {display: false}, ticks: {maxTicksLimit: 3, maxRotation: 0}},
        y: {min: 0, ticks: PERCENT_TICKS}}},
  })];
}

let panels = [];

function chosenRows() {
  const wanted = byId('find').value.trim().toLowerCase();
  return wanted ? rows.filter((row) => row.name.toLowerCase().includes(wanted)) : chosenLevel();
}

function drawHistory() {
  const first = Number(byId('page').value);
  for (const chart of panels) chart.destroy();
  byId('history').replaceChildren();
  panels = chosenRows().slice(first, first + PANELS).flatMap(drawPanel);
}

function offerPages() {
  const total = chosenRows().length;
  byId('page').replaceChildren(...total === 0 ? [new Option(`no such ${noun}`, 0)] : []);
  for (let first = 0; first < total; first += PANELS) {
    byId('page').append(new Option(
        `${nouns} ${first + 1} to ${Math.min(first + PANELS, total)} of ${count(total)}`, first));
  }
  drawHistory();
}

function offerLevels() {
  levels.forEach((name, i) => byId('level').append(
      new Option(name === null ? 'Chart the top accounts' : `Chart those in ${brief(name)}`, i)));
  byId('level').hidden = levels.length === 1;
  byId('chooser').hidden = rows.length <= PANELS;
  byId('history-note').textContent = `Each bar is the ${noun}'s part of all that was delivered ` +
      `in ${/^\d/.test(data.step) ? '' : 'one '}${data.step}.` +
      (hasShares ? ' The dashed line is its shares.' : '');
  byId('level').onchange = () => {
    drawTotals();
    offerPages();
  };
  byId('find').oninput = offerPages;
  byId('page').onchange = drawHistory;
  byId('level').onchange();
}

function writeTables() {
  const waits = (figures) => ['median_wait', 'mean_wait', 'p95_wait'].map(
      (key) => orDash(figures[key], span));
  const waitHeadings = ['Median wait', 'Mean wait', '95th percentile'];
  const line = (name, row, shares) => [name, count(row.jobs), hours(row.hours), part(row.usage),
    ...hasShares ? [orDash(shares, part), shares > 0 ? `${(row.usage / shares).toFixed(2)}×` : '–'] :
        [], ...waits(row)];
  const indented = (row) => '\u2003'.repeat(Math.min(depths.get(row.name), 8)) + row.name;
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  fillTable('rows', [capital(noun), 'Jobs', capital(unit), 'Delivered',
    ...hasShares ? ['Shares', 'Delivered / shares'] : [], ...waitHeadings],
  [line('All', data.total, null), ...rows.map((row) => line(indented(row), row, row.shares))]);
  fillTable('by-size', ['CPUs', 'Jobs started', ...waitHeadings],
      data.sizes.map((size) => [sizeName(size), count(size.started), ...waits(size)]));
}

writeFindings();
writeTables();
drawCharts(() => {
  drawSizes();
  offerLevels();
});
document.body.dataset.charts = charted ? Object.keys(Chart.instances).length : 0;

// SPDX-License-Identifier: GPL-2.0-or-later
// Draws delivery.html.

const [GREY, BLUE, ORANGE] = COLOURS;
const PANELS = 6;
const MOST_BARS = 12;

const rows = data.rows;
const noun = data.by === 'qos' ? 'QOS' : data.by;
const nouns = data.by === 'qos' ? noun : `${noun}s`;
const unit = `${data.ledger ?? (data.tres === 'cpu' ? 'CPU' : data.tres)}-hours`;
const sharesName = data.shares_assumed ? 'Shares (assumed equal)' : 'Shares';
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
      row.jobs === 0 ? ` ran no jobs, though it has ${part(row.shares)} of the shares` :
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
  const [slowest] = rows.filter((row) => row.mean_wait > 0 && !below.has(row.name))
      .sort((a, b) => b.mean_wait - a.mean_wait);
  if (slowest) {
    say('Waited longest: ', element('strong', brief(slowest.name)), `, ${span(slowest.mean_wait)} ` +
        `on average over ${count(slowest.started)} job${slowest.started === 1 ? '' : 's'}.`);
  }
  writeNotes(data.warnings.map(({message}) => message), (note) => say(element('small', note)));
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
    data: {labels: drawn.map((row) => brief(row.name) + (row.jobs === 0 ? ' (no jobs)' : '')), datasets: [
      ...hasShares ? [bars(sharesName, 'shares', GREY)] : [],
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

const stepLabels = data.times.map((time) => ['day', 'week', 'month', 'year'].includes(data.step) ?
  time.slice(0, 10) : time.slice(5, 16).replace('T', ' '));
const STEP_AXIS = {grid: {display: false}, ticks: {maxTicksLimit: 3, maxRotation: 0}};

function drawAll() {
  byId('all-title').textContent = `All ${shown(unit)} delivered, by ${data.step}`;
  new Chart(byId('all'), {
    type: 'bar',
    data: {labels: stepLabels, datasets: [
      {label: shown(unit), backgroundColor: GREY, data: data.step_hours, maxBarThickness: 60}]},
    options: {plugins: {legend: {display: false}}, scales: {x: STEP_AXIS}},
  });
}

function drawPanel(row, top) {
  const canvas = element('canvas', []);
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', `Delivered to ${shown(row.name)} over time`);
  const figures = (row.jobs === 0 ? ' ran no jobs' : ` got ${part(row.usage)}`) +
      (row.shares === null ? '' : `, shares ${part(row.shares)}`) +
      (row.mean_wait === null ? '' : `, mean wait ${span(row.mean_wait)}`);
  const drawable = row.history.length > 0;
  byId('history').append(element('div', [
    element('h3', [brief(row.name), element('small', figures)]),
    drawable ? element('div', canvas, 'chart') :
        element('p', row.hours > 0 ? 'Too little to be charted.' : 'Nothing was used.', 'quiet')]));
  if (!drawable) return [];
  const datasets = [{label: 'Delivered', backgroundColor: BLUE, data: row.history, order: 1,
    categoryPercentage: 1, maxBarThickness: 60}];
  if (row.shares !== null) {
    datasets.push({type: 'line', label: sharesName, data: data.times.map(() => row.shares),
      borderColor: '#1c2530', borderDash: [4, 4], borderWidth: 1.5,
      pointStyle: 'line', pointRadius: data.times.length === 1 ? 50 : 0, pointHoverRadius: 0});
  }
  return [new Chart(canvas, {
    type: 'bar',
    data: {labels: stepLabels, datasets},
    options: {
      interaction: {mode: 'index', intersect: false},
      plugins: {legend: {position: 'bottom'}, tooltip: {callbacks: {
        label: (item) => `${item.dataset.label}: ${orDash(item.raw, part)}`}}},
      scales: {x: STEP_AXIS, y: {min: 0, suggestedMax: top, ticks: PERCENT_TICKS}}},
  })];
}

let panels = [];

const chosenRows = () => wanted() ? found(rows) : chosenLevel();

function drawHistory() {
  const first = Number(byId('page').value);
  for (const chart of panels) chart.destroy();
  byId('history').replaceChildren();
  const drawn = chosenRows().slice(first, first + PANELS);
  const top = Math.max(...drawn.flatMap((row) => [row.shares, ...row.history]));
  panels = drawn.flatMap((row) => drawPanel(row, top));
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
  onSearch(offerPages);
  byId('page').onchange = drawHistory;
  byId('level').onchange();
}

function writeTables() {
  const waits = [['Median wait', 'median_wait'], ['Mean wait', 'mean_wait'],
    ['95th percentile', 'p95_wait']];
  const column = (heading, key, format) =>
    [heading, (row) => row[key] ?? null, (value) => orDash(value, format)];
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const all = {...data.total, name: 'All'};
  const indent = (row) => '\u2003'.repeat(row === all ? 0 : Math.min(depths.get(row.name), 8));
  listTable('rows', [
    [capital(noun), (row) => row.name, (name, row, asGiven) => (asGiven ? indent(row) : '') + name],
    column('Jobs', 'jobs', count), column(capital(unit), 'hours', hours),
    ...data.ledger ? [column('Refunded', 'refunded', hours)] : [],
    ['Delivered', (row) => row.usage, (usage, row) => row.jobs === 0 ? 'no jobs' : part(usage)],
    ...hasShares ? [column(sharesName, 'shares', part),
      ['Delivered / shares', (row) => row.shares > 0 && row.jobs > 0 ? row.usage / row.shares : null,
        (ratio) => orDash(ratio, (value) => `${value.toFixed(2)}×`)]] : [],
    ...waits.map(([heading, key]) => column(heading, key, span))], rows, [all]);
  fillTable('by-size', ['CPUs', 'Jobs started', ...waits.map(([heading]) => heading)],
      data.sizes.map((size) => [sizeName(size), count(size.started),
        ...waits.map(([, key]) => orDash(size[key], span))]));
}

function writeGrants() {
  if (data.grants.length === 0) return byId('grants-section').remove();
  byId('crossing').textContent = 'A run counts wholly in the period in which it started.';
  fillTable('grants', ['Holder', 'Name', 'Start', 'End', 'Granted', 'Used', 'Left'],
      data.grants.map(({account, user, name, start, end, granted, used}) => [
        [user, account].filter(Boolean).join(' in '), name ?? '–', start ?? '–', end ?? '–',
        ...[granted, used, granted - used].map(hours)]));
}

writeFindings();
writeGrants();
writeTables();
drawCharts(() => {
  drawSizes();
  drawAll();
  offerLevels();
});
document.body.dataset.charts = charted ? Object.keys(Chart.instances).length : 0;

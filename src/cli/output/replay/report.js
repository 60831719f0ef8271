// SPDX-License-Identifier: GPL-2.0-or-later
// Draws report.html.

const policies = data.policies;
const base = policies[0];
const others = policies.slice(1);
const noun = 'account' in base.accounts[0] ? 'account' : 'user';

const sharesName = data.shares_assumed ? 'Shares (assumed equal)' : 'Shares';

const RECORDED = {name: 'as recorded', colour: '#c9ced4'};
const PANELS = 6;
const MOST_BARS = 10;

// A path is told from others by its end.
const briefName = ({name}) => name.length > 28 ? `…${shown(name.slice(-27))}` : shown(name);

function label(policy) {
  const swatch = element('span', [], 'swatch');
  swatch.style.background = policy.colour;
  return [swatch, policy.name];
}

// Whether `key` differs between two sets of figures. Only fairness comes with no verdict.
const differs = (one, other, key) => one.beyond_spread?.[key] ??
  Math.abs(one[key] - other[key]) > data.noise_factor * (one.spread[key] + other.spread[key]);

// A figure with its spread, and its change from the first policy's if that is beyond the spread.
function compared(figures, before, key, format, higherIsBetter = false) {
  if (figures === undefined) return '–';
  const cell = [format(figures[key])];
  if (data.noise_factor > 0) {
    cell.push(element('br', []), element('small', `±\u00a0${format(figures.spread[key])}`));
  }
  const change = Math.round(100 * (figures[key] / before[key] - 1));
  if (figures === before || Number.isNaN(change)) return cell;
  if (change === 0 || !differs(figures, before, key)) return [...cell, element('small', '≈')];
  const verdict = (change > 0) === higherIsBetter ? 'better' : 'worse';
  const size = Number.isFinite(change) ? `${Math.abs(change)}%` : format(figures[key]);
  return [...cell, element('small', `${change > 0 ? '+' : '−'}${size}`, verdict)];
}

const waitOf = (policy, name) => policy.byName.get(name)?.mean_wait;
const spreadOf = (policy, name) => policy.byName.get(name)?.spread.mean_wait ?? 0;
const changeOf = (policy, name) => waitOf(policy, name) - waitOf(base, name) || 0;
const reallyChanges = (policy, name) => policy.byName.get(name)?.beyond_spread.mean_wait;
const noiseOf = (policy, name) => data.noise_factor * (spreadOf(policy, name) + spreadOf(base, name));

function writeTrust() {
  const box = byId('trust');
  box.className = data.match?.grade ?? '';
  box.append(element('p', data.match?.message ?? data.unchecked));
  if (data.warm_up) box.append(element('p', data.warm_up.message));
  if (data.not_modelled.length === 0) return;
  const list = element('ul', data.not_modelled.map((what) => element('li', what)));
  list.id = 'unmodelled';
  box.append(element('p', 'Not modelled, though this cluster uses it:'), list);
}

function writeFindings() {
  const times = base.history.times;
  byId('subject').textContent = `${count(base.jobs)} jobs from ${shown(data.trace)}, starting ` +
      `${times[0].slice(0, 10)} and spanning ${span(base.end - base.begin)}, on ` +
      `${count(base.cpus)} CPUs.`;
  const clearly = data.noise_factor > 0 ? 'clearly ' : '';
  for (const policy of others) {
    const moved = (sign) => base.accounts.filter(({[noun]: name, mean_wait: wait}) =>
      reallyChanges(policy, name) && sign * changeOf(policy, name) > Math.max(1, 0.05 * wait)).length;
    byId('findings').append(element('p', [
      element('strong', policy.name), policy.comparison.slice(policy.name.length),
      ` Of ${base.accounts.length} ${noun}s, the mean wait ${clearly}falls for ${moved(-1)} and `,
      `${clearly}rises for ${moved(1)}.`]));
    if (policy.who_loses) byId('findings').append(element('p', policy.who_loses, 'worse'));
  }
  const [slowest] = [...base.accounts].sort((a, b) => b.mean_wait - a.mean_wait);
  if (slowest.mean_wait > 0) {
    byId('findings').append(element('p', [`Waited longest under ${base.name}: `,
      element('strong', brief(slowest.name)), `, ${span(slowest.mean_wait)} on average over ` +
      `${count(slowest.jobs)} job${slowest.jobs === 1 ? '' : 's'}.`]));
  }
}

function writeOverview() {
  const figures = [
    ['Mean wait', 'mean_wait', span], ['Median', 'median_wait', span],
    ['95th percentile', 'p95_wait', span], ['Worst', 'max_wait', span],
    ['Slowdown', 'mean_bounded_slowdown', (value) => value.toFixed(2)],
    ['Utilisation', 'utilization', percent, true],
    ['Fairness', 'fairness', (value) => value.toFixed(3), true]];
  const rows = policies.map((policy) => [label(policy),
    ...figures.map(([, ...how]) => compared(policy, base, ...how))]);
  if (base.recorded) {
    rows.push([label(RECORDED), ...figures.map(([, key, format]) => format(base.recorded[key]))]);
  }
  fillTable('overview', ['Policy', ...figures.map(([heading]) => heading)], rows);
  byId('method').textContent = data.method +
      (data.noise_factor > 0 ? ' Spreads follow ± here, and are whiskers in the charts.' : '') +
      (others.length > 0 ? ' ≈ means no clear change.' : '');
}

// Draws each dataset's `spreads` as whiskers on its bars.
const WHISKERS = {
  id: 'whiskers',
  afterDatasetsDraw(chart) {
    const across = chart.options.indexAxis === 'y';
    const scale = chart.scales[across ? 'x' : 'y'];
    const {ctx} = chart;
    ctx.strokeStyle = '#1c2530';
    ctx.lineWidth = 1.5;
    chart.data.datasets.forEach(({data: values, spreads}, set) => {
      if (!chart.isDatasetVisible(set)) return;
      chart.getDatasetMeta(set).data.forEach((bar, i) => {
        if (!(spreads[i] > 0)) return;
        ctx.beginPath();
        for (const end of [values[i] - spreads[i], values[i] + spreads[i]]) {
          const pixel = scale.getPixelForValue(end);
          ctx.lineTo(...across ? [pixel, bar.y] : [bar.x, pixel]);
        }
        ctx.stroke();
      });
    });
  },
};

// Each of `series` is a policy, its seconds and their spreads.
function drawWaits(id, labels, series, horizontal, title) {
  const largest = Math.max(...series.flatMap(([, values]) => values.map((v) => Math.abs(v ?? 0))));
  const [length, unit] = unitFor(largest);
  const ends = (sign) => series.flatMap(([, values, spreads = []]) =>
    values.map((value, i) => value ? (value + sign * (spreads[i] ?? 0)) / length : 0));
  new Chart(byId(id), {
    type: 'bar',
    plugins: [WHISKERS],
    data: {labels, datasets: series.map(([policy, values, spreads = []]) => ({
      label: briefName(policy), backgroundColor: policy.colour,
      spreads: spreads.map((spread) => spread / length),
      data: values.map((value) => value === undefined ? null : value / length)}))},
    options: {
      indexAxis: horizontal ? 'y' : 'x',
      scales: {
        [horizontal ? 'x' : 'y']: {title: {display: true, text: `${title} (${unit})`},
          suggestedMin: Math.min(0, ...ends(-1)), suggestedMax: Math.max(0, ...ends(1))},
        [horizontal ? 'y' : 'x']: {grid: {display: false}, ticks: {autoSkip: false}}},
      plugins: {tooltip: {callbacks: {
        label: (item) => `${item.dataset.label}: ${span(item.raw * length)}`}}}},
  });
}

function drawMatch() {
  if (!data.match) return byId('match').remove();
  const own = policies.find((policy) => policy.name === data.match.policy);
  const {waits, accounts} = data.record;
  const largest = Math.max(1, ...waits.flat());
  const [length, unit] = unitFor(largest);
  const axis = (text) => ({min: 0, title: {display: true, text: `${text} wait (${unit})`}});
  byId('jobs-note').textContent = `${count(waits.length)} jobs of the first run under ` +
      `${briefName(own)}. A perfect replay would put all on the line.`;
  new Chart(byId('jobs'), {
    type: 'scatter',
    data: {datasets: [
      {data: [0, largest / length].map((x) => ({x, y: x})), showLine: true, pointRadius: 0,
        borderColor: '#1c2530', borderWidth: 1},
      {data: waits.map(([x, y]) => ({x: x / length, y: y / length})), pointRadius: 2.5,
        backgroundColor: '#0072b266', borderWidth: 0}]},
    options: {plugins: {legend: {display: false}}, scales: {x: axis('Recorded'), y: axis('Replayed')}},
  });
  const shownHere = accounts.slice(0, MOST_BARS);
  const of = (figure) => shownHere.map(({name}) => figure(own, name));
  byId('real-title').textContent = `The match, by ${noun}`;
  drawWaits('real', shownHere.map(({name}) => brief(name)),
      [[RECORDED, shownHere.map((each) => each.mean_wait)], [own, of(waitOf), of(spreadOf)]], true,
      'Mean wait');
}

function drawWinners() {
  // Each policy's biggest losers get a bar each, and then the heaviest. The rest share one.
  const alone = new Set(others.flatMap((policy) => base.accounts
      .filter(({name}) => changeOf(policy, name) > noiseOf(policy, name))
      .sort((a, b) => changeOf(policy, b.name) - changeOf(policy, a.name)).slice(0, MOST_BARS / 2)));
  for (const each of base.accounts) {
    if (alone.size < MOST_BARS || base.accounts.length === MOST_BARS + 1) alone.add(each);
  }
  const groups = [...alone].map((each) => [each]);
  byId('who').parentNode.style.height = `${Math.max(300, 90 + 20 * groups.length)}px`;
  if (others.length > 0) {
    groups.sort(([a], [b]) => changeOf(others[0], a[noun]) - changeOf(others[0], b[noun]));
  }
  const rest = base.accounts.filter((each) => !alone.has(each));
  if (rest.length > 0) groups.push(rest);
  const labels = groups.map(
      (group) => group.length > 1 ? `the other ${group.length}` : brief(group[0][noun]));
  const total = (group, value) => group.reduce((sum, each) => sum + each.jobs * value(each), 0);
  const means = (policy, ...figures) => [policy, ...figures.map((figure) => groups.map(
      (group) => total(group, (each) => figure(policy, each[noun])) / total(group, () => 1)))];
  if (others.length === 0) {
    byId('who-title').textContent = 'Who waits';
    byId('who-note').textContent = `The ${noun}s with the most usage.`;
    drawWaits('who', labels, [means(base, waitOf, spreadOf)], true, 'Mean wait');
    return;
  }
  byId('who-note').textContent = `Against ${briefName(base)}. Left gains, right loses.` +
      (data.noise_factor > 0 ? ' A whisker that crosses 0 means no clear change.' : '');
  drawWaits('who', labels, others.map((policy) => means(policy, changeOf, noiseOf)), true,
      'Change in mean wait');
}

function drawSizes() {
  const sized = (policy, size) => policy.sizes.find((each) => each.max_cpus === size.max_cpus);
  const series = policies.map((policy) => [policy,
    base.sizes.map((size) => sized(policy, size)?.mean_wait),
    base.sizes.map((size) => sized(policy, size)?.spread.mean_wait)]);
  if (charted) drawWaits('sizes', base.sizes.map(sizeName), series, false, 'Mean wait');
  fillTable('by-size', ['CPUs', 'Jobs', ...policies.map(label)], base.sizes.map((size) => [
    sizeName(size), count(size.jobs),
    ...policies.map((policy) => compared(sized(policy, size), size, 'mean_wait', span))]));
}

const stepLabels = base.history.times.map((time, _, all) =>
  all.length * base.history.step > 4 * 86400 ? time.slice(0, 10) : time.slice(5, 16).replace('T', ' '));
const line = (text, colour, values) => ({
  label: text, borderColor: colour, backgroundColor: colour, data: values, borderWidth: 1.5,
  pointRadius: 0, spanGaps: true});

const drawOverTime = (canvas, datasets, top, style) => new Chart(canvas, {
  type: 'line',
  data: {labels: stepLabels, datasets},
  options: {
    interaction: {mode: 'index', intersect: false},
    plugins: {legend: {position: 'bottom'}},
    scales: {
      x: {grid: {display: false}, ticks: {maxTicksLimit: 3, maxRotation: 0}},
      y: {min: 0, suggestedMax: top, ticks: {maxTicksLimit: 5, format: {
        style, minimumFractionDigits: 0, maximumFractionDigits: 2}}}}},
});

function drawAll() {
  byId('all-title').textContent = 'All usage until the last job arrives, in billing-hours for each ' +
      span(base.history.step);
  drawOverTime(byId('all'), policies.map(
      (policy) => line(briefName(policy), policy.colour, policy.history.hours)), 0, 'decimal');
}

let panels = [];

function drawHistory() {
  const measure = byId('measure').value;
  const first = Number(byId('page').value);
  byId('measured').textContent = byId('measure').selectedOptions[0].text;
  for (const chart of panels) chart.destroy();
  byId('history').replaceChildren();
  const drawn = found(base.history.accounts).slice(first, first + PANELS);
  const valuesOf = (policy, name) =>
    policy.history.accounts.find((each) => each.name === name)?.[measure] ?? [];
  const top = Math.max(...drawn.flatMap(({name}) => [
    measure === 'usage' ? base.byName.get(name).shares : 0,
    ...policies.flatMap((policy) => valuesOf(policy, name))]));
  panels = drawn.map(({name}) => {
    const canvas = element('canvas', []);
    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', `Fair share of ${shown(name)} over time`);
    byId('history').append(element('div', [element('h3', name), element('div', canvas, 'chart')]));
    const datasets = policies.map((policy) => line(briefName(policy), policy.colour,
        valuesOf(policy, name)));
    if (measure === 'usage') {
      const shares = stepLabels.map(() => base.byName.get(name).shares);
      datasets.push({...line(sharesName, '#1c2530', shares), backgroundColor: '#fff',
        borderDash: [4, 4], borderWidth: 1});
    }
    return drawOverTime(canvas, datasets, top, measure === 'usage' ? 'percent' : 'decimal');
  });
}

function offerHistory() {
  const total = found(base.history.accounts).length;
  byId('page').replaceChildren(...total === 0 ? [new Option(`no such ${noun} is charted`, 0)] : []);
  for (let first = 0; first < total; first += PANELS) {
    byId('page').append(
        new Option(`${noun}s ${first + 1} to ${Math.min(first + PANELS, total)} by usage`, first));
  }
  byId('measure').onchange = byId('page').onchange = drawHistory;
  drawHistory();
}

function writeDetails() {
  listTable('accounts', [
    [noun === 'user' ? 'User' : 'Account', (each) => each.name, (name) => name],
    ['Jobs', (each) => each.jobs, count], ['Usage', (each) => each.usage, percent],
    [sharesName, (each) => each.shares, percent],
    ...policies.map((policy) => [label(policy), (each) => waitOf(policy, each.name),
      (_, each) => compared(policy.byName.get(each.name), each, 'mean_wait', span)])], base.accounts);
  fillTable('settings', ['Setting', ...policies.map(label)],
      Object.keys(base.settings).filter((key) => policies.some((policy) => policy.settings[key]))
          .map((key) => [key, ...policies.map(({settings}) => settings[key] === base.settings[key] ?
              settings[key] : element('strong', settings[key] || 'none'))]));

  const notes = new Set(data.warnings);
  for (const policy of policies) {
    for (const [reason, jobs] of Object.entries(policy.skipped_by_reason)) {
      notes.add(`jobs skipped, ${reason}: ${count(jobs)}`);
    }
  }
  writeNotes([...notes], (note) => byId('notes').append(element('li', note)));
}

policies.forEach((policy, i) => {
  policy.colour = COLOURS[(others.length === 0 ? 1 : i) % COLOURS.length];
  for (const each of policy.accounts) each.name = each[noun];
  policy.byName = new Map(policy.accounts.map((each) => [each.name, each]));
});
writeTrust();
writeFindings();
writeOverview();
drawCharts(() => {
  drawMatch();
  drawWinners();
  drawAll();
  offerHistory();
  onSearch(offerHistory);
});
drawSizes();
writeDetails();
document.body.dataset.charts = charted ? Object.keys(Chart.instances).length : 0;

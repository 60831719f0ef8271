// SPDX-License-Identifier: GPL-2.0-or-later
// What all pages share. Names reach a page only as text nodes and canvas text, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const byId = (id) => document.getElementById(id);
const charted = typeof Chart !== 'undefined';  // spolicy can be built without Chart.js

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ['#7b8794', '#0072b2', '#e69f00', '#009e73', '#cc79a7', '#d55e00', '#56b4e9'];

// Spells out controls and direction overrides, which could reorder the text around a name.
const shown = (text) => text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
const brief = (text) => text.length > 24 ? `${shown(text.slice(0, 23))}…` : shown(text);
const count = (number) => number.toLocaleString('en');
const percent = (part) => `${(100 * part).toFixed(1)}%`;
const sizeName = (size) => size.max_cpus === 1 ? '1' : `${size.min_cpus}–${size.max_cpus}`;
const unitFor = (seconds) => [[86400, 'days'], [3600, 'hours'], [60, 'min']]
    .find(([length]) => Math.abs(seconds) >= 1.2 * length) ?? [1, 's'];

function span(seconds) {
  const [length, unit] = unitFor(seconds);
  return `${(seconds / length).toFixed(length === 1 ? 0 : 1)}\u00a0${unit}`;
}

function element(tag, children, className = '') {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...[children].flat().map((each) => typeof each === 'string' ? shown(each) : each));
  return made;
}

function fillTable(id, headings, rows) {
  const line = (tag, cells) => element('tr', cells.map((cell) => element(tag, cell)));
  byId(id).append(line('th', headings));
  for (const row of rows) byId(id).append(line('td', row));
}

// Calls `draw`, or says in place of the charts why there are none.
function drawCharts(draw) {
  if (charted) {
    Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, locale: 'en'});
    Chart.defaults.plugins.legend.labels.boxWidth = 12;
    draw();
  } else {
    byId('charts').replaceChildren(element(
        'p', 'There are no charts, since this spolicy was built without Chart.js.', 'quiet'));
  }
}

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
// Long names often differ only at their ends.
const brief = (text) => shown(text.length > 24 ? `${text.slice(0, 11)}…${text.slice(-12)}` : text);
const count = (number) => number.toLocaleString('en');
const percent = (part) => `${(100 * part).toFixed(1)}%`;
const sizeName = (size) => size.max_cpus === 1 ? '1' : `${size.min_cpus}–${size.max_cpus}`;
const unitFor = (seconds) => [[86400, 'days'], [3600, 'hours'], [60, 'min']]
    .find(([length]) => Math.abs(seconds) >= 1.2 * length) ?? [1, 's'];

// As format_span() does, since some sentences come ready made.
function span(seconds) {
  if (seconds < 0) return `−${span(-seconds)}`;
  const units = [[86400, 'd'], [3600, 'h'], [60, 'm'], [1, 's']];
  const at = units.findIndex(([length]) => seconds >= length);
  if (at < 0 || at === 3) return `${Math.round(seconds)}s`;
  const [[large, largeUnit], [small, smallUnit]] = units.slice(at);
  const rounded = Math.round(seconds / small) * small;
  const rest = rounded % large / small;
  return `${Math.floor(rounded / large)}${largeUnit}${rest > 0 ? `\u00a0${rest}${smallUnit}` : ''}`;
}

function element(tag, children, className = '') {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...[children].flat().map((each) => typeof each === 'string' ? shown(each) : each));
  return made;
}

const tableRow = (tag, cells) => element('tr', cells.map((cell) => element(tag, cell)));

function fillBody(id, rows) {
  byId(id).tBodies[0].replaceChildren();
  for (const row of rows) byId(id).tBodies[0].append(tableRow('td', row));
}

function fillTable(id, headings, rows) {
  byId(id).append(element('thead', tableRow('th', headings)), element('tbody', []));
  fillBody(id, rows);
}

// A page's search boxes all hold the same text.
const searchBoxes = [...document.querySelectorAll('input[type=search]')];
const wanted = () => searchBoxes[0].value.trim().toLowerCase();

function onSearch(redraw) {
  for (const box of searchBoxes) {
    box.addEventListener('input', () => {
      for (const other of searchBoxes) if (other !== box) other.value = box.value;
      redraw();
    });
  }
}

// The items whose `name` holds what the reader typed, with an exact match first.
function found(items) {
  const text = wanted();
  const exact = ({name}) => name.toLowerCase() === text;
  return items.filter(({name}) => name.toLowerCase().includes(text))
      .sort((a, b) => exact(b) - exact(a));
}

// A table that the reader can search and sort. Each of `columns` is a heading, a function that
// gives an item's value, and one that makes a cell of the value, the item, and whether the rows are
// still in the given order.
function listTable(id, columns, items, pinned = []) {
  let sortedBy = null;
  let descending = false;
  const draw = () => {
    const listed = [...items];
    if (sortedBy !== null) {
      const value = columns[sortedBy][1];
      listed.sort((a, b) => {
        const [x, y] = [value(a) ?? null, value(b) ?? null];
        if (x === null || y === null) return (x === null) - (y === null);
        const order = sortedBy === 0 ? x.localeCompare(y, 'en', {numeric: true}) : x - y;
        return descending ? -order : order;
      });
    }
    byId(id).createCaption().textContent = wanted() && `Only names that have “${shown(wanted())}”`;
    const asGiven = sortedBy === null && !wanted();
    fillBody(id, [...pinned, ...found(listed)].map(
        (item) => columns.map(([, value, cell]) => cell(value(item), item, asGiven))));
  };
  fillTable(id, columns.map(([heading]) => element('button', heading)), []);
  const headings = [...byId(id).querySelectorAll('th')];
  headings.forEach((heading, i) => heading.addEventListener('click', () => {
    descending = sortedBy === i ? !descending : i > 0;
    sortedBy = i;
    for (const each of headings) each.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    draw();
  }));
  onSearch(draw);
  draw();
}

// Most readers cannot act on an option or a line of a file, so those stand apart.
function writeNotes(notes, list) {
  const plain = (note) => note.replace(/( \(first: |; (see|export|give|choose|add) ).*/s, '');
  const isPlain = (note) => !/--\w|\bline \d/.test(note);
  for (const note of new Set(notes.map(plain).filter(isPlain).slice(0, 20))) list(`Note: ${note}.`);
  const technical = notes.filter((note) => note !== plain(note) || !isPlain(note));
  for (const note of technical) byId('technical').append(element('li', note));
  byId('technical').parentNode.hidden = technical.length === 0;
}

// Paper cannot be clicked.
let openedToPrint = [];
addEventListener('beforeprint', () => {
  openedToPrint = [...document.querySelectorAll('details:not([open])')];
  for (const section of openedToPrint) section.open = true;
});
addEventListener('afterprint', () => {
  for (const section of openedToPrint) section.open = false;
});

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

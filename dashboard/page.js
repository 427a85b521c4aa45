// Draws the data that dashboard() has put in the page. Names reach the page only as text nodes.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

const BLUE = '#2563b8', PALE = '#9dbbe6', ORANGE = '#d9631e', TEAL = '#12857a', GREY = '#9aa3b0', FAINT = '#e3e7ed';
const HOUR = 3600 * 1000;
const BANDS = [-3, -2, -1, 0, 1, 2, 3];
const FEW = 20; // tickets or forecasts, under which a figure is mostly luck
const NO_TICKETS = 'No ticket of these 24 hours has ended.';
const NO_MATCHES = 'No ticket of these 24 hours has matched.';
const DASH = '\u2013', DOT = ' \u00b7 ';

// Numbers and times

const figure = (value, digits = 1) => Number.isFinite(value)
  ? value.toLocaleString('en', {minimumFractionDigits: digits, maximumFractionDigits: digits}) : DASH;
const whole = value => figure(value, 0);
const withUnit = (value, unit) => figure(value) + (Number.isFinite(value) ? unit : '');
const percent = share => withUnit(100 * share, '%');
const stamp = time => new Date(time).toISOString().replace('T', ' ').slice(0, -8);
const timeOfDay = time => stamp(time).slice(-5);
const hoursIn = time => (Date.parse(time) - Date.parse(data.since)) / HOUR;
const timeAt = hours => Date.parse(data.since) + hours * HOUR;
const regionName = region => region ?? 'anywhere';
const total = column => data.hours.reduce((sum, hour) => sum + hour[column], 0);
const dayMean = (column, weight) =>
  data.hours.reduce((sum, hour) => sum + hour[column] * hour[weight], 0) / total(weight);
const groupedBy = name => data.groups.filter(group => group.grouped_by === name)
  .sort((a, b) => name === 'region' ? b.tickets - a.tickets : 0);

function bandName(band) {
  const {mu, beta} = data.scale;
  const edge = offset => figure(mu + (band + offset) * beta, beta >= 3 ? 0 : 1);
  if (Math.abs(band) < 3) return `${edge(-0.5)} to ${edge(0.5)}`;
  return band < 0 ? `under ${edge(0.5)}` : `over ${edge(-0.5)}`;
}

// Elements

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function addBlock(id, className, child) {
  document.getElementById(id).append(Object.assign(element('div', child), {className}));
}

// Each body is a list of rows, and each row a heading and then its cells.
function addTable(id, headings, ...bodies) {
  const cell = content => content instanceof HTMLTableCellElement ? content : element('td', content);
  const row = ([heading, ...cells]) => element('tr', element('th', heading), ...cells.map(cell));
  addBlock(id, 'table', element('table',
    element('thead', element('tr', ...headings.map(heading => element('th', heading)))),
    ...bodies.map(rows => element('tbody', ...rows.map(row)))));
}

// Charts

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = 'en';
Chart.defaults.color = '#5d6878';
Chart.defaults.borderColor = '#edf0f4';
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
Chart.defaults.plugins.legend.position = 'bottom';
Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 8, boxHeight: 8, padding: 8, filter: item => item.text});

const series = (label, color, points, more) =>
  ({label, data: points, borderColor: color, backgroundColor: color, borderWidth: 2, pointRadius: 0, ...more});
const titled = (text, more) => ({title: {display: true, text, padding: 0}, ticks: {maxTicksLimit: 6}, ...more});

function addChart(id, type, datasets, options) {
  const canvas = element('canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', document.querySelector(`#${id} h2`).textContent);
  addBlock(id, 'chart', canvas);
  new Chart(canvas, {type, data: {datasets}, options});
}

function addDayChart(id, type, datasets) {
  const stacked = type === 'bar';
  addChart(id, type, datasets, {
    interaction: {mode: 'index', intersect: false},
    scales: {
      x: {type: 'linear', min: 0, max: 24, offset: false, stacked, grid: {display: false},
          ticks: {stepSize: 6, maxRotation: 0, callback: hours => timeOfDay(timeAt(hours))}},
      y: {beginAtZero: true, suggestedMax: 1, stacked, ticks: {maxTicksLimit: 6, precision: stacked ? 0 : 1}},
    },
    plugins: {tooltip: {callbacks: {
      title: ([{raw}]) => timeOfDay(timeAt(raw.from ?? raw.x)),
      label: ({dataset, raw}) => `${dataset.label}: ${figure(raw.y, stacked ? 0 : 1)}`,
    }}},
  });
}

// An hour without tickets is a gap in the line, so an hour between two gaps needs a dot.
function hourly(label, color, column) {
  const points = Array.from({length: 24}, (_, from) => ({from, x: from + 0.5, y: null}));
  for (const hour of data.hours) points[hoursIn(hour.hour)].y = hour[column];
  const isAlone = i => (points[i - 1]?.y ?? points[i + 1]?.y ?? null) === null;
  return series(label, color, points, {pointRadius: points.map((_, i) => isAlone(i) ? 3 : 0)});
}

// The page

function drawHeader() {
  const {ladder, policy, tuning} = data.settings;
  const {problems, waiting_players: waiting} = data.health;
  const status = document.getElementById('status');

  document.getElementById('subtitle').append([
    `${stamp(data.since)} to ${stamp(timeAt(24))} UTC`, `ladder ${ladder}`,
    `policy ${policy}`, `tuning ${tuning}`].join(DOT));
  status.append(problems.length === 1 ? '1 alert' : `${problems.length || 'No'} alerts`,
                DOT, `${whole(waiting)} waiting`);
  status.classList.toggle('bad', problems.length > 0);
  document.getElementById('alerts').append(...problems.map(problem => element('li', problem)));
  document.querySelector('footer').append(`Made by matchmake at ${stamp(data.made_at)} UTC.`);
}

function drawTotals() {
  const gaveUp = total('tickets') - total('matched');
  const tiles = [
    ['Tickets', whole(total('tickets')), `${whole(total('players'))} players`],
    ['Mean wait', withUnit(dayMean('wait_mean', 'tickets'), ' s'), 'of every ended ticket'],
    ['Gave up', percent(gaveUp / total('tickets')),
     `${whole(total('cancelled'))} cancelled, ${whole(total('expired'))} expired`],
    ['Predictability', figure(dayMean('predictability', 'matched_players')), 'points above 50'],
    ['Excess latency', withUnit(dayMean('latency_mean', 'matched_players'), ' ms'), 'above the best region'],
    ['Cost', withUnit(dayMean('cost', 'players'), ' s'), 'for the mean player'],
  ];
  document.getElementById('totals').append(...tiles.map(([name, value, note]) =>
    element('div', element('dt', name), element('dd', value, element('small', note)))));
}

function drawTraffic(id) {
  addDayChart(id, 'bar', [
    hourly('matched', BLUE, 'matched'), hourly('cancelled', ORANGE, 'cancelled'), hourly('expired', GREY, 'expired'),
  ].map(bars => ({...bars, borderWidth: 0, categoryPercentage: 0.9})));
}

function drawWaits(id) {
  addDayChart(id, 'line', [hourly('median', TEAL, 'wait_p50'), hourly('mean', BLUE, 'wait_mean'),
                           hourly('p90', ORANGE, 'wait_p90'), hourly('p99', GREY, 'wait_p99')]);
}

function drawPredictability(id) {
  const lines = [hourly('between players', BLUE, 'predictability')];
  if (total('team_balance') > 0) lines.push(hourly('between teams', TEAL, 'team_balance'));
  addDayChart(id, 'line', lines);
}

function drawLatency(id) {
  addDayChart(id, 'line', [hourly('mean', BLUE, 'latency_mean')]);
}

function drawCurve(id) {
  const hours = data.hours.filter(hour => hour.matched > 0)
    .map(hour => ({x: hour.player_wait, y: hour.predictability, name: timeOfDay(hour.hour)}));
  const day = {x: dayMean('player_wait', 'players'), y: dayMean('predictability', 'matched_players')};
  const choices = data.curve.map(point => ({x: point.wait, y: point.predictability}));
  const curve = choices.filter(a => !choices.some(b => b.x < a.x && b.y < a.y)).sort((a, b) => a.x - b.x);
  const reach = Math.max(1, 3 * day.x, ...hours.map(hour => 1.1 * hour.x)); // the curve runs on to hours of waiting

  addChart(id, 'scatter', [
    series('today', ORANGE, [day], {pointRadius: 6, clip: 8}),
    series('latest', TEAL, hours.slice(-1), {pointRadius: 4}),
    series('curve', BLUE, curve, {showLine: true, pointHitRadius: 6}),
    series('hours', PALE, hours, {pointRadius: 2}),
  ], {
    scales: {x: titled('mean wait, s', {min: 0, max: 20 * Math.ceil(reach / 20)}),
             y: titled('predictability', {min: 0})},
    plugins: {tooltip: {callbacks: {
      label: ({dataset, raw}) => `${raw.name ?? dataset.label}: ${figure(raw.x)} s, ${figure(raw.y)} points`,
    }}},
  });
}

// A cell with few tickets has no colour, so that luck does not catch the eye. Nor do small
// differences: the darkest is at least twice the shortest wait.
function drawMap(id) {
  const cells = groupedBy('region_and_skill_band');
  const waits = cells.filter(c => c.tickets >= FEW).map(c => c.wait_mean);
  const shortest = Math.min(...waits), longest = Math.max(1, 2 * shortest, ...waits);
  const shade = wait => `hsl(24, 90%, ${95 - 36 * (wait - shortest) / (longest - shortest)}%)`;

  function mapCell(region, band) {
    const group = cells.find(c => c.region === region && c.skill_band === band);
    if (!group) return element('td');
    const cell = element('td', whole(group.wait_mean), element('small', whole(group.tickets)));
    const few = group.tickets < FEW;
    cell.style.background = few ? '#f0f2f5' : shade(group.wait_mean);
    cell.style.color = few ? 'var(--muted)' : 'inherit';
    return cell;
  }
  addTable(id, ['skill', ...BANDS.map(bandName)], groupedBy('region').map(({region}) =>
    [regionName(region), ...BANDS.map(band => mapCell(region, band))]));
}

function drawCalibration(id) {
  const {bins, matches, log_loss: loss, chance_log_loss: chance} = data.forecasts;
  const line = (color, points, more) => series('', color, points, {showLine: true, pointHitRadius: 0, ...more});
  const axis = text => titled(text, {min: 0, max: 1, ticks: {stepSize: 0.25, callback: p => `${100 * p}%`}});

  document.querySelector(`#${id} p`).textContent =
    `Log-loss ${figure(loss, 3)} in the ladder's last ${whole(matches)} matches; guessing scores ${figure(chance, 3)}`;
  addChart(id, 'scatter', [
    series('win rate, with 95% interval', BLUE, bins.map(bin => ({x: bin.forecast, y: bin.win_rate, bin})),
           {pointRadius: bins.map(bin => bin.forecasts < FEW ? 1.5 : 3), clip: 5}),
    ...bins.map(bin => line(bin.forecasts < FEW ? FAINT : PALE,
                            [bin.win_rate_low, bin.win_rate_high].map(y => ({x: bin.forecast, y})))),
    line(GREY, [{x: 0, y: 0}, {x: 1, y: 1}], {borderWidth: 1, borderDash: [4, 4]}),
  ], {
    scales: {x: axis('forecast'), y: axis('won')},
    plugins: {tooltip: {filter: ({raw}) => raw.bin, callbacks: {
      label: ({raw}) => `won ${whole(raw.bin.wins)} of ${whole(raw.bin.forecasts)}`,
    }}},
  });
}

function drawTuner(id) {
  const rounds = column => data.rounds.map(round => ({x: hoursIn(round.tuned_at), y: round[column]}));
  addDayChart(id, 'line', [
    series('actual', ORANGE, rounds('actual_cost'), {showLine: false, pointRadius: 2, borderWidth: 0}),
    series('predicted', BLUE, rounds('predicted_cost'), {pointRadius: data.rounds.length > 1 ? 0 : 3, clip: 5}),
  ]);
}

function drawChanges(id) {
  const mode = round => round.restored_from ? `back to round ${round.restored_from}` : `${round.policy}, ${round.tuning}`;
  const size = ([from, to]) => mode(from) !== mode(to) ? Number.MAX_VALUE : Math.abs(to.predicted_cost - from.predicted_cost);
  const changes = data.rounds.slice(1).map((round, i) => [data.rounds[i], round])
    .sort((a, b) => size(b) - size(a)).slice(0, 6).sort((a, b) => b[1].entry - a[1].entry);

  addTable(id, ['round', 'mode', 'players a minute', 'wait, s', 'predictability', 'cost, s'],
    changes.map(([from, to]) => {
      const step = (column, scale = 1) => `${whole(from[column] * scale)} \u2192 ${whole(to[column] * scale)}`;
      return [timeOfDay(to.tuned_at), mode(to), step('rate', 60), step('predicted_wait'),
              step('predicted_predictability'), step('predicted_cost')];
    }));
}

function drawGroups(id) {
  const names = {
    region: group => regionName(group.region),
    skill_band: group => `skill ${bandName(group.skill_band)}`,
    party_size: group => group.party_size === 1 ? 'solo' : `party of ${group.party_size}`,
    novice: group => group.novice ? 'novices' : 'veterans',
  };
  addTable(id, ['', 'tickets', 'wait, s', 'gave up', '95% interval', 'predictability', 'latency, ms', 'cost, s'],
    ...Object.entries(names).map(([grouping, name]) => groupedBy(grouping).map(group => [
      name(group), whole(group.tickets), figure(group.wait_mean), percent(group.gave_up.rate),
      element('small', `${figure(100 * group.gave_up.low)} to ${percent(group.gave_up.high)}`),
      figure(group.predictability), figure(group.latency_mean), figure(group.cost)])));
}

drawHeader();
drawTotals();
for (const [id, draw, hasData, otherwise] of [
  ['traffic', drawTraffic, total('tickets'), NO_TICKETS],
  ['waits', drawWaits, total('tickets'), NO_TICKETS],
  ['predictability', drawPredictability, total('matched'), NO_MATCHES],
  ['latency', drawLatency, total('matched'), NO_MATCHES],
  ['curve', drawCurve, total('matched'), NO_MATCHES],
  ['map', drawMap, total('tickets'), NO_TICKETS],
  ['calibration', drawCalibration, data.forecasts.matches, 'No match of this ladder has had a winner.'],
  ['tuner', drawTuner, data.rounds.length, 'No round of tuning has run in these 24 hours.'],
  ['changes', drawChanges, data.rounds.length > 1, 'A change takes two rounds of tuning.'],
  ['groups', drawGroups, total('tickets'), NO_TICKETS],
]) {
  if (hasData) draw(id);
  else addBlock(id, 'empty', otherwise);
}

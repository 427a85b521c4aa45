// Plays one 2v2 through its whole life, with all that can go wrong on the way. It connects as the
// PG* variables say, to a database where setup.sql has been run.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import pg from 'pg';
import { GameServer } from './game-server.js';
import { Lobby } from './lobby.js';
import { ALREADY_QUEUED, LEASE_LOST, Matchmake, type Event } from './matchmake.js';

const pool = new pg.Pool();
const db = new Matchmake(pool);
const lobby = new Lobby(db, 'lobby-1', 'doubles');
const first = new GameServer(db, 'eu-1', 'doubles', 'eu');
const second = new GameServer(db, 'eu-2', 'doubles', 'eu');
const latency = { eu: 25, us: 110 };

// The players' screens. All accept every match, but for Dan.
const screens = new EventEmitter();

async function send(player: string, event: Event): Promise<void> {
  screens.emit(`${player} ${event.kind}`, event);
  if (event.kind === 'proposed' && event.match_id) await lobby.respond(event.match_id, player, player !== 'dan');
}

/** Does something, and waits for a player to be told of its outcome. */
async function seen(message: string, action: () => Promise<unknown>): Promise<Event> {
  const [[event]] = await Promise.all([once(screens, message), action()]);
  return event;
}

async function play(): Promise<void> {
  const key = randomUUID();
  assert.equal(await lobby.join(['ana', 'ben'], latency, key), await lobby.join(['ana', 'ben'], latency, key));
  await assert.rejects(lobby.join(['ana'], latency, randomUUID()), { code: ALREADY_QUEUED });
  await lobby.join(['cai'], latency, randomUUID());
  console.log('Ana and Ben queue as a party, and a retry gets the same ticket. Cai queues alone.');

  const declined = await seen('ana match_aborted', () => lobby.join(['dan'], latency, randomUUID()));
  assert.equal(declined.data.reason, 'declined');
  assert.equal((await lobby.status('ana'))?.state, 'waiting');
  console.log('Dan makes a fourth, but declines. The others wait again.');

  await seen('ana match_ready', () => lobby.join(['eve'], latency, randomUUID()));
  const failed = await first.claim(30);
  await seen('ana match_ready', () => first.abort(failed.match_id, 'map failed to load'));
  console.log('Eve joins and all accept. The server aborts, and they are matched again.');

  const { match_id } = await first.claim(0.2);
  const claim = await second.claim(30);
  assert.equal(claim.match_id, match_id);
  await assert.rejects(first.open(match_id, { host: 'eu-1.example', port: 7777 }), { code: LEASE_LOST });
  console.log('The first server stalls past its lease, and the second takes the match.');

  const connection = { host: 'eu-2.example', port: 7777 };
  const connected = await seen('ben match_connected', () => second.open(match_id, connection));
  assert.deepEqual(connected.data.connection, connection);
  assert.deepEqual((await lobby.status('ben'))?.connection, connection);
  console.log(`The players are sent to ${connection.host}.`);

  await second.playerLeft(match_id, 'eve');
  const filled = await seen('fay match_backfilled', () => lobby.join(['fay'], latency, randomUUID()));
  assert.deepEqual([filled.match_id, filled.data.connection], [match_id, connection]);
  console.log('Eve leaves, and Fay takes her place.');

  const ranks = claim.team[claim.players.indexOf('ana')] === 1 ? [1, 2] : [2, 1];
  const changes = await second.finish(match_id, ranks, { ana: { kills: 12 } });
  assert.deepEqual(await second.finish(match_id, ranks, { ana: { kills: 12 } }), changes);
  const winners = changes.filter((change) => change.mu_after > change.mu_before).map((change) => change.player);
  assert.deepEqual(winners.sort(), ['ana', 'ben']);
  assert.equal(await lobby.status('ana'), undefined);
  console.log('Ana and Ben win, and are rated once, though the result is sent twice.');
}

const stop = new AbortController();
await lobby.open();
await Promise.all([lobby.run(send, stop.signal), play().finally(() => stop.abort())]);
await pool.end();

// The calls that a backend makes. Each is one statement, so any connection of any pool will do.
import type { Pool, QueryResultRow } from 'pg';

/** node-postgres gives a bigint as a string. */
export type Id = string;

export interface Connection {
  host: string;
  port: number;
}

export interface Event {
  event_id: Id;
  kind: string;
  match_id: Id | null;
  players: string[];
  data: { connection?: Connection; reason?: string };
}

export interface Claim {
  match_id: Id;
  players: string[];
  team: number[];
}

export interface Status {
  state: 'waiting' | 'proposed' | 'matched';
  match_id: Id | null;
  connection: Connection | null;
}

export interface RatingChange {
  player: string;
  mu_before: number;
  mu_after: number;
}

export const ALREADY_QUEUED = 'MM001';
export const LEASE_LOST = 'MM005';

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}

export class Matchmake {
  constructor(private readonly pool: Pool) {}

  /** Calls a function with named arguments. The names come from code, and the values are bound. */
  async call<Row extends QueryResultRow>(name: string, args: Record<string, unknown>): Promise<Row[]> {
    const list = Object.keys(args).map((key, i) => `${key} => $${i + 1}`);
    const sql = `SELECT * FROM matchmake.${name}(${list.join(', ')})`;
    return (await this.pool.query<Row>(sql, Object.values(args))).rows;
  }

  /** Hands each new event to the handler. One that it fails on is read again the next time. */
  async consume(consumer: string, handle: (event: Event) => Promise<void>): Promise<number> {
    const events = await this.call<Event>('read_events', { consumer });
    for (const event of events) await handle(event);
    const last = events.at(-1);
    if (last) await this.call('ack_events', { consumer, event_id: last.event_id });
    return events.length;
  }
}

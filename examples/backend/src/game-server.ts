// The side of a backend that hosts matches: it claims one, says where it is, and reports on it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim, Connection, Id, Matchmake, RatingChange } from './matchmake.js';

export class GameServer {
  constructor(
    private readonly db: Matchmake,
    private readonly server: string,
    private readonly queue: string,
    private readonly region: string,
  ) {}

  /** Waits for a match. Another server gets it unless open() follows within the lease. */
  async claim(lease: number): Promise<Claim> {
    const { queue, server, region } = this;
    for (;;) {
      const [claim] = await this.db.call<Claim>('claim_matches', { queue, server, region, lease });
      if (claim) return claim;
      await sleep(50);
    }
  }

  async open(match_id: Id, connection: Connection): Promise<void> {
    await this.db.call('connect_match', { match_id, connection, server: this.server });
  }

  async playerLeft(match_id: Id, player: string): Promise<void> {
    await this.db.call('leave_match', { match_id, player });
  }

  /** The players go back in the queue, as old as they were. */
  async abort(match_id: Id, reason: string): Promise<void> {
    await this.db.call('abort_match', { match_id, reason });
  }

  /** Safe to repeat: a result is rated once. */
  finish(match_id: Id, ranks: number[], stats: Record<string, object>): Promise<RatingChange[]> {
    return this.db.call<RatingChange>('report_result', { match_id, ranks, stats });
  }
}

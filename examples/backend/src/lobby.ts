// The side of a backend that faces players: it queues them, and passes events on to them.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, type Event, type Id, type Matchmake, type Status } from './matchmake.js';

const DUPLICATE_OBJECT = '42710';

/** Sends a message to a player, as over a WebSocket. After a crash, one may be sent twice. */
export type Send = (player: string, event: Event) => Promise<void>;

export class Lobby {
  constructor(
    private readonly db: Matchmake,
    private readonly replica: string,
    private readonly queue: string,
  ) {}

  /** A replica that restarts finds its consumer, and goes on from where it had got to. */
  async open(): Promise<void> {
    await this.db.call('create_consumer', { name: this.replica }).catch((error: unknown) => {
      if (!hasCode(error, DUPLICATE_OBJECT)) throw error;
    });
    await this.beat();
  }

  /** With the same key, a request can be repeated after a time-out. */
  async join(players: string[], latency: Record<string, number>, key: string): Promise<Id | undefined> {
    const settings = { backend: this.replica };
    const [row] = await this.db.call<{ enqueue: Id }>('enqueue', { queue: this.queue, players, latency, key, settings });
    return row?.enqueue;
  }

  async respond(match_id: Id, player: string, accept: boolean): Promise<void> {
    await this.db.call('respond', { match_id, player, accept });
  }

  /** For a player who reconnects. */
  async status(player: string): Promise<Status | undefined> {
    return (await this.db.call<Status>('player_status', { player }))[0];
  }

  /** If this stops without a word, the heartbeat runs out and the replica's tickets expire. */
  async run(send: Send, signal: AbortSignal): Promise<void> {
    for (let lastBeat = Date.now(); !signal.aborted; ) {
      const count = await this.db.consume(this.replica, async (event) => {
        for (const player of event.players) await send(player, event);
      });
      if (count === 0) await sleep(50);
      if (Date.now() - lastBeat > 5000) {
        lastBeat = Date.now();
        await this.beat();
      }
    }
  }

  private async beat(): Promise<void> {
    await this.db.call('heartbeat', { backend: this.replica, seconds: 30 });
  }
}

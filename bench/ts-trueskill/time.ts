// Usage: time.js TEAMS TEAM_SIZE
//
// Prints the nanoseconds of CPU that ts-trueskill takes to rate one match, at best, on the same
// kind of population as bench/ratings.c.
import { Rating, rate } from "ts-trueskill";

const [teams, teamSize] = process.argv.slice(2).map(Number);
const players: Rating[] = Array.from({ length: 1024 }, () => new Rating());

function playMatch(): void {
  const first = Math.floor(Math.random() * players.length);
  const stride = 1 + 2 * Math.floor(Math.random() * 64);
  const seat = (team: number, member: number): number =>
    (first + (team * teamSize + member) * stride) % players.length;
  const groups = Array.from({ length: teams }, (_, team) =>
    Array.from({ length: teamSize }, (_, member) => players[seat(team, member)]),
  );

  (rate(groups) as Rating[][]).forEach((group, team) =>
    group.forEach((rating, member) => (players[seat(team, member)] = rating)),
  );
}

function cpuNanoseconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}

// The first rounds warm the compiler up.
const matches = Math.ceil(4000 / teams);
let best = Infinity;
for (let round = 0; round < 5; round++) {
  const began = cpuNanoseconds();
  for (let match = 0; match < matches; match++) playMatch();
  best = Math.min(best, (cpuNanoseconds() - began) / matches);
}
console.log(best.toFixed(0));

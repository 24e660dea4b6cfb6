// When all are all-in, a round ends in one step. This shows its board a street at a time before its result.

// The house allows as long for each street before it starts the next round.
const STREET_MS = 1500;

export class RunOut {
  #live = null;
  #streets = [];

  constructor(onStreet) {
    this.onStreet = onStreet;
  }

  // The view as it is to be shown now.
  staged(view) {
    const { round } = view;
    if (round?.id !== this.#live?.round.id) this.#streets = [];
    else if (round?.status === "finished" && this.#live.round.status === "live" && round.deck !== "real") this.#start(round);
    this.#live = round && view;
    return this.#streets.length ? before(view, this.#streets[0]) : view;
  }

  #start(round) {
    const streets = this.#streets = [...round.run_out];
    for (let count = 1; count <= streets.length; count++) {
      setTimeout(() => {
        streets.shift();
        this.onStreet();
      }, count * STREET_MS);
    }
  }
}

function before(view, { event, board }) {
  const { round, you } = view;
  // A sum's first line is what was put in, and the rest is what was won.
  const won = (name) => round.seats.find((seat) => seat.name === name)?.result.sum.slice(1).reduce((sum, { amount }) => sum + amount, 0) ?? 0;
  const unpaid = (seat) => ({ ...seat, stack: seat.stack - won(seat.name) });
  const seats = round.seats.map((seat) => ({ ...unpaid(seat), hand: null, result: null }));
  return {
    ...view,
    starts_at: null,
    seats: view.seats.map((seat) => ({ ...unpaid(seat), sitting_out: seat.sitting_out && !round.seats.some(({ name }) => name === seat.name) })),
    you: you && { ...you, hand: null, sitting_out: you.round_seat ? null : you.sitting_out },
    round: { ...round, status: "live", seats, wins: [], board: round.board.slice(0, board), commentary: round.commentary.filter((line) => line.event < event) },
  };
}

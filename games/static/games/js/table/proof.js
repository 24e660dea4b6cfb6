// Checks the proof of a deal: the twin of games/rules/fairness/. docs/fair-deal.md has the steps.

const range = (length) => Array.from({ length }, (_, place) => place);
const set = (ranks, suits) => [...suits].flatMap((suit) => [...ranks].map((rank) => rank + suit));
const PACK = set("23456789TJQKA", "cdhs");

// The sets of each game's deck, and how many of them a number of players use. A game that is not
// listed has one plain pack.
const DECKS = new Map(Object.entries({
  "asian-stud": { sets: [[...PACK, "Jk"]], inPlay: () => 1 },
  "as-nas": { sets: [..."cdhscdhs"].map((suit) => set("AKQJT", suit)), inPlay: (players) => Math.max(4, players) },
}));

async function sha256(...parts) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(parts.join("|")));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Something wrong in the proof itself. Any other error is this browser's, and accuses nobody.
export class DealFault extends Error {}

export function need(holds, fault) {
  if (!holds) throw new DealFault(fault);
}

const isText = (value) => typeof value === "string";
const isWhole = (value) => Number.isInteger(value);
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
const isSealed = (card) => isObject(card) && isWhole(card.position) && isText(card.card) && isWhole(card.set) && isText(card.salt);

// The check can read any proof of this shape without an error of its own.
const SHAPE = {
  game: isText,
  table: isWhole,
  round: isWhole,
  seats: listOf(isWhole),
  button: (seat) => seat === null || isWhole(seat),
  commitment: isText,
  hashes: listOf(isText),
  cuts: (cuts) => isObject(cuts) && Object.values(cuts).every(isText),
  set_aside: listOf(isSealed),
  cards: listOf((card) => isSealed(card) && isWhole(card.dealt)),
  dealing: listOf((step) => isObject(step) && isWhole("fold" in step ? step.fold : step.seat)),
};

async function cutOrder(positions, commitment, cuts) {
  const seats = Object.keys(cuts).sort((a, b) => a - b);
  const parts = await Promise.all(seats.map(async (seat) => `${seat}:${await sha256(cuts[seat])}`));
  const seed = await sha256("feltbook-cut", commitment, ...parts);
  const words = [];
  let block = 0;
  const nextWord = async () => {
    if (!words.length) words.push(...(await sha256(seed, block++)).match(/.{8}/g));
    return parseInt(words.shift(), 16);
  };
  const order = [...positions];
  for (let size = order.length; size > 1; size--) {
    let word = await nextWord();
    while (word >= 2 ** 32 - (2 ** 32 % size)) word = await nextWord();
    [order[size - 1], order[word % size]] = [order[word % size], order[size - 1]];
  }
  return order;
}

// Throws a `DealFault` at the first fault. Returns the seat that each card went to, in the order of dealing.
export async function checkProof(proof) {
  for (const [part, fits] of Object.entries(SHAPE)) need(fits(proof?.[part]), `the proof's "${part}" is missing or malformed`);
  const { sets, inPlay } = DECKS.get(proof.game) ?? { sets: [PACK], inPlay: () => 1 };
  const { hashes, set_aside: aside, cards } = proof;
  need(hashes.length === sets.flat().length, "the deck has the wrong number of cards");
  need((await sha256("feltbook-deck", ...hashes)) === proof.commitment, "the hashes miss the commitment");
  for (const { position, card, set, salt } of [...aside, ...cards]) {
    const hash = await sha256("feltbook-card", proof.table, proof.round, position, card, set, salt);
    need(hash === hashes[position] && sets[set - 1]?.includes(card), `sealed card ${position} does not match its hash`);
  }
  const faces = new Set([...aside, ...cards].map(({ card, set }) => card + set));
  need(faces.size === aside.length + cards.length, "a card is opened twice");
  const used = inPlay(proof.seats.length);
  need(aside.length === sets.slice(used).flat().length && aside.every((card) => card.set > used), "the wrong cards were set aside");

  const positions = range(hashes.length).filter((position) => !aside.some((card) => card.position === position));
  const order = await cutOrder(positions, proof.commitment, proof.cuts);
  for (const { dealt, position } of cards) need(order[dealt] === position, `the cuts do not put sealed card ${position} at place ${dealt}`);
  return checkDealing(proof);
}

function checkDealing({ dealing, seats, button, cards }) {
  const sorted = [...seats].sort((a, b) => a - b);
  let ring = button === null
    ? [...sorted.filter((seat) => dealing.some((step) => step.seat === seat)), 0]
    : [...sorted.filter((seat) => seat > button), ...sorted.filter((seat) => seat <= button)];
  const receivers = [];
  for (const step of dealing) {
    if ("fold" in step) {
      ring = ring.filter((seat) => seat !== step.fold);
      continue;
    }
    const before = cards.find((card) => card.dealt === receivers.length - 1);
    if (!step.extra) ring.push(ring.shift());
    const allowed = !step.extra || (receivers.length > 0 && (!before || before.card[0] === "4"));
    need(allowed && step.seat === ring.at(-1), `the card at place ${receivers.length} went to the wrong seat`);
    receivers.push(step.seat);
  }
  return receivers;
}

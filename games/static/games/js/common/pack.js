// The cards of a pack, in the order in which a game's rules of dealing number them.

export const RANKS = "23456789TJQKA";
export const SYMBOLS = { c: "♣", d: "♦", h: "♥", s: "♠" };
export const NUMBERED = [...Object.keys(SYMBOLS).flatMap((suit) => [...RANKS].map((rank) => rank + suit)), "Jk"];

// Checks a past round's deal in this browser, and gives the verdict.

import { get } from "./common/api.js";
import { byId } from "./common/dom.js";
import { say, sayCount } from "./common/language.js";
import { CutNotes } from "./table/cut-notes.js";
import { checkAsSeen, DealFault } from "./table/proof.js";

// `view` is the round's last frame, with its table's `id` and `game`.
async function verdict(view, userId) {
  const { round, you } = view;
  try {
    const proof = await get(`rounds/${round.id}/proof/`);
    await checkAsSeen(proof, JSON.parse(byId("deal-rules").textContent), view);
    if (!proof.cards.length) return ["", say("No card was shown, so there is nothing to check.")];
    const used = proof.cuts[you?.round_seat];
    const own = you && new CutNotes(userId, view.id).isOwn(round.commitment, used);
    const cut = own ? say("The cut that this browser made was used.")
      : used ? say("Your cut was “{cut}”. This browser has no note of making it.", { cut: used }) : say("No cut of yours was used.");
    const checked = sayCount(
      "✓ Deal checked: {count} card came from the committed deck, in order.",
      "✓ Deal checked: {count} cards came from the committed deck, in order.",
      proof.cards.length);
    return ["good", `${checked} ${you ? cut : ""}`];
  } catch (error) {
    if (error instanceof DealFault) return ["bad", say("The deal failed its check: {fault}. Keep its proof and dispute the round.", { fault: error.message })];
    console.warn(error);
    return ["", say("This browser could not check the deal, which says nothing against it. You can still check it offline.")];
  }
}

export async function showVerdict(view, userId) {
  const [tone, words] = await verdict(view, userId);
  Object.assign(byId("verdict"), { className: `notice ${tone}`, textContent: words });
}

// A table's video, by HLS or WHEP. Play never depends on it.

import { byId, h } from "./dom.js";
import { say } from "./language.js";

const RETRY_MS = 5000;
const GATHER_MS = 2000;
const box = byId("stream");
const video = box.querySelector("video");
// The page's content security policy allows only the address that it was served with.
const allowed = box.dataset.url;
let wanted = "";
// Ends the attempt that is under way.
let attempt = null;

async function playHls(url, signal, fail) {
  const { default: Hls } = await import("../../vendor/hls.light.min.js");
  if (signal.aborted) return;
  if (!Hls.isSupported()) return (video.src = url); // As on an iPhone, which plays it by itself.
  const player = new Hls({ enableWorker: false });
  signal.addEventListener("abort", () => player.destroy());
  player.on(Hls.Events.ERROR, (_, { fatal }) => fatal && fail());
  player.loadSource(url);
  player.attachMedia(video);
}

async function playWhep(url, signal, fail) {
  const peer = new RTCPeerConnection();
  signal.addEventListener("abort", () => peer.close());
  const stream = new MediaStream();
  for (const kind of ["video", "audio"]) peer.addTransceiver(kind, { direction: "recvonly" });
  peer.ontrack = ({ track }) => {
    stream.addTrack(track);
    video.srcObject = stream;
  };
  peer.onconnectionstatechange = () => peer.connectionState === "failed" && fail();
  await peer.setLocalDescription(await peer.createOffer());
  await new Promise((resolve) => {
    peer.onicegatheringstatechange = () => peer.iceGatheringState === "complete" && resolve();
    setTimeout(resolve, GATHER_MS);
  });
  const offer = { method: "POST", headers: { "Content-Type": "application/sdp" }, body: peer.localDescription.sdp };
  const answer = await fetch(url, { ...offer, signal, credentials: "omit" });
  if (!answer.ok) throw new Error(`The stream answered ${answer.status}.`);
  const session = answer.headers.get("Location");
  if (session) signal.addEventListener("abort", () => fetch(new URL(session, url), { method: "DELETE" }).catch(() => {}));
  await peer.setRemoteDescription({ type: "answer", sdp: await answer.text() });
}

// It is async so that an address which the browser cannot read fails as any other stream does.
async function play(url, signal, fail) {
  await (/\.m3u8$/i.test(new URL(url).pathname) ? playHls : playWhep)(url, signal, fail);
}

function report(...words) {
  byId("stream-status").replaceChildren(...words);
  box.classList.toggle("failed", words.length > 0);
}

function restart() {
  attempt?.abort();
  video.srcObject = null;
  video.removeAttribute("src");
  box.hidden = !wanted;
  if (wanted && wanted !== allowed) return report(say("has changed."), " ", h("a", { href: "" }, say("Reload the page to see it")));
  if (!wanted || !box.open) return;
  const { signal } = (attempt = new AbortController());
  let failed = false;
  const fail = () => {
    if (failed || signal.aborted) return;
    failed = true;
    report(say("is not available. Play goes on."));
    setTimeout(() => signal.aborted || restart(), RETRY_MS);
  };
  Object.assign(video, { onerror: fail, onended: fail, onloadeddata: () => report() });
  play(wanted, signal, fail).catch(fail);
}

box.addEventListener("toggle", () => wanted && restart());

export function followStream({ stream_url: url }) {
  if (url === wanted) return;
  wanted = url;
  restart();
}

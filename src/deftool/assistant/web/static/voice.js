// The microphone button. The microphone is open only while the assistant listens, so it never hears its own voice.

import { byId } from "./dom.js";
import { on, Refusal, request, sendAudio } from "./socket.js";
import { audio, play, played, silence } from "./sound.js";

const STATUS = { loading: "Loading the speech models…", listening: "Listening…", answering: "Answering aloud…" };
const UNHEARD = {
  silence: "Nothing was heard.",
  muted: "The microphone gives no sound at all. Check that it is not muted, and that the system lets the browser use it.",
};
const REFUSALS = {
  NotAllowedError: "The browser has blocked the microphone. Allow it in this site's settings.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

const microphone = byId("microphone");
let state = null;
let exchange = null;
let changed;

export const onVoiceChange = (callback) => (changed = callback);

function setState(next) {
  state = next;
  microphone.ariaPressed = state === "loading" || state === "listening";
  byId("voice-status").textContent = STATUS[state] ?? "";
  changed(state !== null);
}

/** Stop listening and speaking. What was half said is dropped. */
export function endVoice() {
  setState(null);
  if (!exchange) return;
  exchange.abort();
  exchange = null;
  silence();
  request("hush").catch(() => {});
}

async function talk() {
  endVoice();
  const { signal } = (exchange = new AbortController());
  let outcome;
  try {
    audio(); // Sound must be started during the click.
    setState("loading");
    await request("load_voice");
    while (!signal.aborted && (outcome = await listen(signal)) === "answer" && !signal.aborted) {
      setState("answering");
      const expectsAnswer = await request("speak");
      await played();
      if (!expectsAnswer) break;
    }
  } finally {
    if (!signal.aborted) endVoice();
  }
  if (outcome in UNHEARD) byId("voice-status").textContent = UNHEARD[outcome];
}

/** Send audio until the server has heard something, or has given up. */
async function listen(signal) {
  await audio().audioWorklet.addModule("capture.js");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Refusal(REFUSALS[error.name] ?? error.message);
  });
  const source = audio().createMediaStreamSource(stream);
  const capture = new AudioWorkletNode(audio(), "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  try {
    if (signal.aborted) return null;
    capture.port.onmessage = ({ data }) => {
      sendAudio(data);
      microphone.style.setProperty("--level", Math.max(...data) / 32767);
    };
    source.connect(capture);
    setState("listening");
    return await request("listen");
  } finally {
    capture.port.onmessage = null;
    capture.port.postMessage("close");
    source.disconnect();
    stream.getTracks().forEach((track) => track.stop());
  }
}

microphone.onclick = () => {
  if (state === "listening") return request("finish_listening");
  return state === "loading" ? endVoice() : talk();
};

on("speech", ({ wav }) => state === "answering" && play(wav));
on("offline", endVoice);

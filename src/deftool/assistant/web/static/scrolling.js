// Keeps the conversation's newest line in sight, unless the reader has gone back. Then a button says that there is more.

import { byId } from "./dom.js";

const [log, scroller, cue] = ["log", "scroller", "below"].map(byId);
let following = true;
let lastTop = 0;
const atEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;

export function follow() {
  following = cue.hidden = true;
  lastTop = scroller.scrollTop = scroller.scrollHeight;
}

/** Something was added at the end. */
export function noteNews(words) {
  cue.hidden = following;
  cue.lastChild.textContent = words;
}

/** Add above what is in sight without moving it. */
export function keepingPlace(add) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  following = false;
  add();
  lastTop = scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

// Only a gesture shows that the reader has gone back: a change of layout can scroll up too.
const GOING_BACK = {
  wheel: ({ deltaY }) => deltaY < 0,
  touchmove: () => true,
  keydown: ({ key }) => ["ArrowUp", "PageUp", "Home"].includes(key),
  mousedown: ({ target }) => target === scroller, // Its scroll bar.
  click: ({ target }) => target.closest("summary, .call-body"),
};
for (const [type, goesBack] of Object.entries(GOING_BACK)) {
  const note = (event) => (following &&= !(goesBack(event) && scroller.scrollHeight > scroller.clientHeight));
  scroller.addEventListener(type, note, { passive: true });
}
scroller.onmouseup = scroller.ontouchend = () => {
  following ||= atEnd();
};
scroller.onscroll = () => {
  following ||= scroller.scrollTop > lastTop && atEnd();
  cue.hidden ||= following;
  lastTop = scroller.scrollTop;
};
const follower = new ResizeObserver(() => {
  if (following) follow();
  lastTop = scroller.scrollTop;
});
[log, scroller, byId("thinking")].forEach((node) => follower.observe(node));

cue.onclick = () => {
  follow();
  scroller.focus();
};

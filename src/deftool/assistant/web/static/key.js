// The key with which this browser gets back in after a restart.
//
// Another program may serve its own page on this port one day, and could then read local storage. A key that is kept
// in IndexedDB as one that cannot be exported can sign, but cannot be carried off.

const settled = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

async function withKeys(mode, use) {
  const opening = indexedDB.open("deftool", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
  const database = await settled(opening);
  return settled(use(database.transaction("keys", mode).objectStore("keys"))).finally(() => database.close());
}

export async function keepKey(hex) {
  const bytes = Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
  const key = await crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  await withKeys("readwrite", (keys) => keys.put(key, "return"));
}

/** Fails if this browser has never been let in. */
export async function sign(challenge) {
  const key = await withKeys("readonly", (keys) => keys.get("return"));
  const signature = await crypto.subtle.sign("HMAC", key, new TextEncoder().encode(challenge));
  return Array.from(new Uint8Array(signature), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Keeps each page's analysis for as long as this tab lives. modules/keeping/browser.py is the
// other end. Settings and small files go in sessionStorage, which ends with the tab. Larger files
// go in IndexedDB, encrypted under a key that only sessionStorage holds.

const MOST_CHARACTERS = 1_200_000; // of one page's files in sessionStorage, which holds 5 million
const MOST_TO_PACK = 20e6; // bytes: more than this would never shrink to fit
const STALE_MS = 7 * 24 * 3600e3; // after which encrypted files count as a closed tab's
const unkept = new Set(); // the pages whose files a reload would lose
const fetching = new Map(); // by page, the token of its files

// Storage may be full or forbidden. The app then works on, and warns before a reload.
function recall(name) {
  try { return JSON.parse(sessionStorage.getItem(`${location.pathname} ${name}`)); } catch { return null; }
}

function remember(name, value) {
  try {
    sessionStorage.removeItem(`${location.pathname} ${name}`);
    if (value) sessionStorage.setItem(`${location.pathname} ${name}`, JSON.stringify(value));
    return true;
  } catch { return false; }
}

function inDatabase(act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("likertnorms");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files").createIndex("time", "time");
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite");
      const request = act(transaction.objectStore("files"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  });
}

const piped = (blob, stream) => new Response(blob.stream().pipeThrough(stream)).blob();
const aesKey = (bytes) => crypto.subtle.importKey("raw", new Uint8Array(bytes), "AES-GCM", false, ["encrypt", "decrypt"]);
const AES = { name: "AES-GCM", iv: new Uint8Array(12) }; // each key encrypts only once

async function packed(blob) {
  const reader = new FileReader();
  reader.readAsDataURL(await piped(blob, new CompressionStream("gzip")));
  await new Promise((done) => (reader.onloadend = done));
  return reader.result;
}

async function encrypted(blob, token) {
  const key = [...crypto.getRandomValues(new Uint8Array(32))];
  const data = await crypto.subtle.encrypt(AES, await aesKey(key), await blob.arrayBuffer());
  await inDatabase((files) => files.put({ data: new Blob([data]), time: Date.now() }, token));
  return key;
}

async function storeFiles(id, url, token) {
  const response = await fetch(`${url}&token=${token}`);
  if (!response.ok) return;
  const blob = await response.blob();
  const text = blob.size < MOST_TO_PACK && (await packed(blob));
  const place = text?.length < MOST_CHARACTERS ? { text } : { key: await encrypted(blob, token) };
  if (fetching.get(id) !== token) return place.key && inDatabase((files) => files.delete(token));
  if (remember(`${id} files`, { token, type: blob.type, ...place })) unkept.delete(id);
}

async function storedFiles(id, wanted) {
  const { token, type, text, key } = recall(`${id} files`);
  if (token !== wanted) return null;
  const content = text
    ? await piped(await (await fetch(text)).blob(), new DecompressionStream("gzip"))
    : await crypto.subtle.decrypt(AES, await aesKey(key), await (await inDatabase((files) => files.get(token))).data.arrayBuffer());
  return new File([content], "kept files", { type });
}

function dropFiles(id) {
  const old = recall(`${id} files`);
  if (old?.key) inDatabase((files) => files.delete(old.token)).catch(() => {});
  remember(`${id} files`, null);
}

Shiny.addCustomMessageHandler("keep", ({ id, url, record }) => {
  remember(id, record.settings && record);
  const token = record.files?.token;
  if (token === fetching.get(id)) return;
  fetching.set(id, token);
  dropFiles(id);
  unkept.delete(id);
  if (!token) return;
  unkept.add(id);
  storeFiles(id, url, token).catch(() => {});
});

Shiny.addCustomMessageHandler("resume", ({ id }) => void resume(id));

async function resume(id) {
  const record = recall(id) ?? {};
  const file = record.files && (await storedFiles(id, record.files.token).catch(() => null));
  fetching.set(id, record.files?.token);
  Shiny.setInputValue(id, { ...record, returning: Boolean(file) }, { priority: "event" });
  if (!file) return;
  const input = document.getElementById(id.replace(/held$/, "files-upload"));
  const transfer = new DataTransfer();
  transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());

// The page that was on show comes back too, and what closed tabs left behind goes.
document.addEventListener("DOMContentLoaded", async () => {
  const pages = [...document.querySelectorAll("#page .nav-link")];
  pages.find(({ dataset }) => dataset.value === recall("page"))?.click();
  $(pages).on("shown.bs.tab", ({ target }) => remember("page", target.dataset.value));
  if (!(await indexedDB.databases?.())?.length) return;
  const stale = await inDatabase((files) => files.index("time").getAllKeys(IDBKeyRange.upperBound(Date.now() - STALE_MS)));
  for (const token of stale) await inDatabase((files) => files.delete(token));
});

// When the connection drops, the page reloads as soon as the server answers. If it keeps dropping
// at once, the waits grow.
$(document).on("shiny:disconnected", async () => {
  document.getElementById("disconnected").hidden = false;
  document.querySelector(`#disconnected [data-kept="${unkept.size > 0}"]`).hidden = true;
  const drops = performance.now() < 10_000 ? (recall("drops") ?? 0) + 1 : 0;
  remember("drops", drops);
  for (let wait = 250 * 2 ** drops; ; wait = 2000) {
    await new Promise((next) => setTimeout(next, wait));
    const response = await fetch(location.href, { cache: "no-store" }).catch(() => null);
    // A file that isn't stored yet would be lost by reloading.
    if (response?.ok && !unkept.size) return location.reload();
  }
});

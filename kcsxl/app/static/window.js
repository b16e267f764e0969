// What plain forms cannot do: take a dropped file, show progress, copy text, and tell the server that a page is open.

const page = document.body;
const byId = (id) => document.getElementById(id);
const post = (address, body) => fetch(address, { method: "POST", body });

function complain(text) {
  page.classList.remove("busy");
  Object.assign(byId("alert"), { textContent: text, hidden: false });
}

// The server ends after its last page has closed. Holding a lock keeps the browser from putting this tab to sleep.
const name = crypto.randomUUID();
const reportOpen = () => post(`page/${name}/open`).catch(() => complain(page.dataset.ended));
reportOpen();
setInterval(reportOpen, 15000);
navigator.locks?.request(name, () => new Promise(() => {}));
addEventListener("pagehide", () => navigator.sendBeacon(`page/${name}/closed`));
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Files. On a page that has a model, a dropped file has rows for it to answer for.
async function upload(file, model) {
  if (!file) return;
  if (file.size > Number(page.dataset.largestFile)) return complain(page.dataset.tooLarge);
  page.classList.add("busy");
  try {
    const answer = await (await post(`upload?${new URLSearchParams({ name: file.name, model })}`, file)).json();
    answer.next ? location.assign(answer.next) : complain(answer.problem);
  } catch {
    complain(page.dataset.unreadable);
    reportOpen();
  }
}
const chooser = document.querySelector("input[type=file]");
chooser?.addEventListener("change", () => upload(chooser.files[0], chooser.dataset.model).then(() => (chooser.value = "")));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  page.classList.add("dragging");
});
addEventListener("dragleave", () => page.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  page.classList.remove("dragging");
  upload(event.dataTransfer.files[0], chooser?.dataset.model ?? "");
});

// A change to the table loads a new page, which takes up the place and the focus of the last.
addEventListener("submit", (event) => {
  if (page.classList.contains("busy")) return event.preventDefault();
  page.classList.add("busy");
  if (event.target.getAttribute("action").startsWith("table/")) {
    sessionStorage.place = JSON.stringify({ top: scrollY, focus: document.activeElement.id });
  }
});
const place = JSON.parse(sessionStorage.place ?? "null");
sessionStorage.removeItem("place");
if (place && document.querySelector(".columns")) {
  scrollTo(0, place.top);
  byId(place.focus)?.focus({ preventScroll: true });
} else {
  byId("problem")?.focus();
  document.querySelector("[data-focused]")?.focus({ preventScroll: true });
}

// The arrow keys change a closed list at each step, so a change by keyboard waits for the user to settle.
let pause = 0;
let pending;
addEventListener("keydown", () => (pause = 800));
addEventListener("pointerdown", () => (pause = 0));
for (const list of document.querySelectorAll("[data-submits]")) {
  list.addEventListener("change", () => {
    clearTimeout(pending);
    if (!list.selectedOptions[0].defaultSelected) pending = setTimeout(() => list.form.requestSubmit(), pause);
  });
}

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const source = byId(button.dataset.copies);
    getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = button.dataset.done;
  });
}

// The server holds each request for the status a moment, which paces this loop.
async function followProgress(address) {
  for (;;) {
    const status = await (await fetch(address)).json();
    if (status.over) return page.classList.contains("busy") || location.reload();
    byId("share").value = status.share;
    for (const id of ["stage", "left", "warning"]) {
      if (byId(id).textContent !== status[id]) byId(id).textContent = status[id];
    }
  }
}
const waiting = document.querySelector("[data-status]");
if (waiting) {
  history.scrollRestoration = "manual"; // or the result would open at wherever the browser last saw this address
  followProgress(waiting.dataset.status).catch(reportOpen);
}

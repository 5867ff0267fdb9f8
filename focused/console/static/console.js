// The console: the report's views with a server as their source, and the controls.

const POLL_SECONDS = 2;
const BUSY_POLL_SECONDS = 0.5;
const NOTICE_SECONDS = 8;
const PATIENT_SECONDS = 0.5;
const MOST_TICKED = 10000;
const DOUBLE_CLICK = { seconds: 0.3, pixels: 24 };

/** What the server last said of the run and the corrections. */
let state = { version: 0, history: [] };
/** The ids of the ticked pages, and the filters that they were ticked under. */
const selection = { ids: new Set(), of: null };

// Talking to the server

async function ask(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The console's server doesn't answer. Start `focused serve` again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const withQuery = (path, query) => `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined))}`;

/** Resolves when no button of the pointer is down. A click is lost if its element is drawn anew in between. */
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, () => setTimeout(resolve), { once: true });
    // A menu that opens takes the pointer without an event.
    setTimeout(resolve, 1000);
  });
});

/** The first click of a double click may change what lies under the pointer. So if either hits a button, the second does nothing. */
let lastClick = null;
const isPress = (event) => event.target.closest("button:not(.repeats)");
addEventListener("input", () => (lastClick = null));
addEventListener("click", (event) => {
  const { seconds, pixels } = DOUBLE_CLICK;
  const follows = lastClick && event.timeStamp - lastClick.timeStamp < 1000 * seconds && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < pixels;
  if (lastClick && event.detail && (event.detail > 1 || follows) && [lastClick, event].some(isPress)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastClick = event.detail ? event : null;
  }
}, { capture: true });
// Enter, held down, would press a button or send a form again and again.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !event.target.matches("textarea, .repeats") && event.preventDefault());

async function get(path, query = {}) {
  const reply = await (await ask(withQuery(path, query))).json();
  await released;
  return reply;
}

const post = (path, body) => ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
const readList = ({ total, pages, name }) => ({ total, pages: pages.map(readPage), listName: name });

const server = {
  sites: () => get("sites"),
  seeds: () => get("seeds"),
  manifest: () => get("manifest"),
  addresses: (query) => get("addresses", query),
  unlisted: (rest) => `${number(rest)} more have moved on since they were counted.`,
  pages: async (query) => readList(await get("pages", query)),
  pagesAtOnce(query) {
    // Printing doesn't wait for a promise.
    const request = new XMLHttpRequest();
    request.open("GET", `api/${withQuery("pages", query)}`, false);
    request.send();
    return readList(JSON.parse(request.responseText));
  },
  async page(id) {
    if (!/^[0-9a-f]{16}$/.test(id)) return null;
    const found = await get("page", { id });
    const step = ({ row, ...address }) => ({ ...address, ...(row && readPage(row)) });
    return found && { ...found, page: readPage(found.page), original: found.original && readPage(found.original), path: found.path.map(step) };
  },
};

// Notices

const notice = html("div", { id: "notice", role: "status" });
let noticeTimer;
/** The number of the correction that the notice is about, if it is about one. */
let noticeOf = null;

function tell(content, failed = false) {
  clearTimeout(noticeTimer);
  noticeOf = null;
  notice.className = failed ? "bar failed" : "bar";
  show(notice, content);
  noticeTimer = setTimeout(() => notice.contains(document.activeElement) || show(notice), NOTICE_SECONDS * 1000);
}

const complain = (error) => tell(html("span", {}, withCode(error.message)), true);
const undoButton = (correction, key) => button("Undo", () => undo(correction), { "aria-keyshortcuts": "u", "data-key": key });

function effectOf({ number: change, pending, entered, left }) {
  if (pending) return "Judging the other pages again…";
  const moved = [entered && `${counted(entered, "other page")} entered`, left && `${counted(left, "other page")} left`].filter(Boolean);
  return moved.length > 0 && goTo("pages", { change }, `${moved.join(" and ")} the collection.`);
}

/** `otherwise` is said if the correction has moved no other page. */
function tellOf(correction, otherwise = "No other page moved.") {
  const effect = effectOf(correction) || otherwise;
  tell([html("span", {}, isolated(correction.what), " ", html("span", { class: "quiet" }, effect)), correction.undoable && undoButton(correction, "undo notice")]);
  noticeOf = correction.number;
}

// Actions

/** Puts newer `rows` in the places of those on screen, so that the next key goes to the page that it seems to. Tells whether any differed. */
function replaceRows(rows) {
  const newer = new Map(rows.map((row) => [row[0], readPage(row)]));
  const [before, pages] = [current.pages, current.pages.map((page) => newer.get(page.id) ?? page)];
  current.pages = pages;
  return JSON.stringify(pages) !== JSON.stringify(before);
}

/** The actions that await their replies. An impatient second click must not repeat one. */
const underWay = new Set();

/** Sends an action and shows what came of it. Gives the server's reply, or nothing if it was refused. */
async function act(path, body = {}, draft = null) {
  const action = JSON.stringify([path, body]);
  if (underWay.has(action)) return;
  underWay.add(action);
  const slow = setTimeout(() => tell(html("span", {}, "Saving…")), PATIENT_SECONDS * 1000);
  try {
    const reply = await (await post(path, body).finally(() => clearTimeout(slow))).json();
    drafts.delete(draft);
    const known = state.history.at(-1)?.number;
    if (current.pages) {
      replaceRows(reply.pages ?? []);
      current.corrected = true;
    }
    await poll();
    if (state.history.at(-1)?.number === known) tell(html("span", {}, reply.message));
    else if (path === "seeds") tellOf(state.history.at(-1), state.run === "ended" && "No crawl is running: press “Go on”.");
    else if (path === "go-on") tellOf(state.history.at(-1), "");
    // A small crawl may have been judged again by now.
    else tellOf(state.history.at(-1));
    await render(!reply.pages);
    return reply;
  } catch (error) {
    complain(error);
  } finally {
    underWay.delete(action);
  }
}

const lastUndoable = () => state.history.findLast((correction) => correction.undoable);

async function undo(correction) {
  if (!correction) return tell(html("span", {}, "There is nothing to undo."));
  const reply = await act("undo", { number: correction.number });
  if (reply?.pages?.length === 1 && current.query.open) await navigate(place("pages", { ...current.query, open: reply.pages[0][0] }), true);
}

const anySelected = () => selection.ids.size > 0;

function select(ids) {
  selection.ids = new Set(ids);
  current.draw();
}

/** Ticks the pages of the list as it was shown. Those that a running crawl adds later must not share their answer. */
async function selectAll() {
  const [view, filters] = [current, selection.of];
  const ids = await get("ids", { list: view.listName });
  if (view === current && filters === selection.of) select(ids);
}

async function answerSelected(keep) {
  if (await act("answer", { ids: [...selection.ids], keep })) select([]);
}

async function answer(page, keep) {
  if (page && (await act("answer", { ids: [page.id], keep })) && current.open?.id === page.id) await current.step(1);
}

function toggle(id) {
  const ids = new Set(selection.ids);
  if (!ids.delete(id)) ids.add(id);
  select(ids);
}

async function download(format, { listName, total }) {
  const listed = selection.ids.size || total;
  tell(html("span", {}, "Preparing the export…"));
  try {
    const response = await post("export", { ids: [...selection.ids], list: listName, format });
    const [href, count] = [URL.createObjectURL(await response.blob()), Number(response.headers.get("X-Pages"))];
    const name = new Map(state.formats).get(format);
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    tell(html("span", {}, `Downloaded ${name}.`, count < listed && ` It holds the ${number(count)} of these ${number(listed)} pages that are kept.`));
  } catch (error) {
    complain(error);
  }
}

// What the console adds to the views

/** What has been typed and not yet sent, by field, so that it outlasts a redrawing. */
const drafts = new Map();

function field(title, tag, key, attributes, value = "") {
  // A draft remembers the value that it is an edit of.
  const input = html(tag, { ...attributes, "data-key": key, oninput: () => drafts.set(key, { base: input.base, value: input.value }) });
  Object.assign(input, drafts.get(key) ?? { base: value, value });
  return [html("label", {}, title, input), input];
}

/** A form of one field. Each of `actions` is a button's text, and what it sends for the field's value. */
function entryForm([label, input], actions) {
  const onsubmit = (event) => {
    event.preventDefault();
    act(...actions[event.submitter.textContent](input.value, input.base), input.dataset.key);
  };
  const buttons = Object.keys(actions).map((text) => html("button", { "data-key": `${text} ${input.dataset.key}` }, text));
  return html("form", { class: "entry", onsubmit }, label, buttons);
}

const domainOf = (site) => site.replace(/:\d+$/, "");
const covers = (domains, site) => domains.some((domain) => domain === site || `.${domainOf(site)}`.endsWith(`.${domain}`));

/** A site may be in two lists, and the focus stays in the one that it is in. */
function siteButtons(site, list = "table") {
  const key = (remove) => `${list} ${remove} ${site}`;
  const action = (text, path, remove, done = false) =>
    button(text, () => done || act(path, { site, remove }), { "aria-label": `${text} ${site}`, "data-key": key(remove), "aria-disabled": done });
  const [blocked, removed] = [covers(crawl.blocked, site), covers(crawl.removed, site)];
  // Remove stays in its place once it is used, so that no other button comes under the pointer.
  return html(
    "span",
    { class: "actions" },
    blocked && html("span", { class: "badge failed" }, removed ? "removed" : "blocked"),
    blocked ? action("Unblock", "unblock", false) : action("Block", "block", false),
    action("Remove", "block", true, removed),
  );
}

function listTools(view) {
  const filters = place("pages", filtersOf(view.query));
  if (selection.of !== filters) Object.assign(selection, { ids: new Set(), of: filters });
  if (!view.total) return null;
  const ids = view.pages.map((page) => page.id);
  const whole = ids.length > 0 && ids.every((id) => selection.ids.has(id));
  const tick = html("input", { type: "checkbox", "data-key": "tick all", checked: whole ? "" : null, onchange: () => select(whole ? [] : ids) });
  const count = selection.ids.size;
  const tickAll =
    view.total > MOST_TICKED
      ? html("span", { class: "quiet" }, `To tick all, narrow the list to ${number(MOST_TICKED)}.`)
      : button(`Tick all ${number(view.total)}`, selectAll, { "data-key": "tick all" });
  const answerButton = (text, keep) => button(`${text} ${number(count)}`, () => answerSelected(keep), { "data-key": `${text} selected` });
  const onchange = (event) => drafts.set("format", event.target.value);
  const options = state.formats.map(([name]) => new Option(name, name, false, name === drafts.get("format")));
  const format = html("select", { "aria-label": "Format", "data-key": "format", onchange }, options);
  const keys = [["j", "next"], ["k", "previous"], ["y", "keep"], ["n", "drop"], ["x", "tick"], ["u", "undo"], ["/", "search"]];
  return [
    html(
      "div",
      { id: "tools", class: "bar" },
      html(
        "span",
        { class: "actions" },
        html("label", {}, tick, "Tick these"),
        whole && view.total > count && tickAll,
        count && [answerButton("Keep", true), answerButton("Drop", false)],
      ),
      html("span", { class: "actions" }, format, button("Download", () => download(format.value, view), { title: "The kept pages among those ticked, or else among those listed" })),
    ),
    html("p", { id: "keys", class: "quiet" }, keys.flatMap(([key, does]) => [html("kbd", {}, key), html("span", {}, does)])),
  ];
}

controls = {
  failed: complain,
  list: listTools,
  row: (page) =>
    html("input", {
      type: "checkbox", "aria-label": `Tick ${page.title || page.url}`, "data-key": `tick ${page.id}`,
      checked: selection.ids.has(page.id) ? "" : null, onchange: () => toggle(page.id),
    }),
  page: (page) => [
    crawl.answerable.includes(page.fate) && [
      button("Keep", () => answer(page, true), { "aria-keyshortcuts": "y" }),
      button("Drop", () => answer(page, false), { "aria-keyshortcuts": "n" }),
    ],
    button("Next page", () => current.step(1), { "aria-keyshortcuts": "j", class: "repeats" }),
  ],
  site: siteButtons,
  sites: () =>
    card(
      "Block or remove a site",
      entryForm(field("A domain, with its subdomains", "input", "site", { required: "", placeholder: "example.org" }), {
        Block: (site) => ["block", { site, remove: false }],
        Remove: (site) => ["block", { site, remove: true }],
      }),
      quiet("Blocking fetches no more from it. Removing also takes its pages out of the collection. Unblocking reverses both."),
    ),
  blocked: () =>
    crawl.blocked.length &&
    card("Blocked sites", html("ul", { id: "blocked", class: "rows" }, crawl.blocked.map((site) => html("li", {}, html("div", {}, site), siteButtons(site, "blocked"))))),
  keywords(topic) {
    const written = topic.keywords.map((word) => (/[,;，、]/.test(word) ? `"${word}"` : word)).join(", ");
    const words = field("Words and phrases, with commas between them", "textarea", `keywords ${topic.name}`, { rows: 2 }, written);
    return entryForm(words, { "Save keywords": (keywords, shown) => ["keywords", { topic: topic.name, shown, keywords }] });
  },
  seeds: () =>
    entryForm(field("New seeds, one to a line", "textarea", "seeds", { rows: 2, required: "" }), { "Add seeds": (seeds) => ["seeds", { seeds }] }),
  onkey(key) {
    if (key === "u") return undo(lastUndoable());
    if (current.name !== "pages") return;
    if (key === "x" && current.open) toggle(current.open.id);
    if (key === "y" || key === "n") return anySelected() ? answerSelected(key === "y") : answer(current.open, key === "y");
  },
};

function correctionsView() {
  const last = lastUndoable();
  const draw = (correction) =>
    html(
      "li",
      {},
      html("div", {}, isolated(correction.what), quiet(new Date(correction.time * 1000).toLocaleString(), effectOf(correction) && " · ", effectOf(correction))),
      correction === last && undoButton(correction, "undo listed"),
    );
  return card(
    "Corrections",
    state.history.length
      ? html("ol", { id: "history", class: "rows" }, state.history.toReversed().map(draw))
      : quiet("None yet. Start with the ", goTo("pages", { order: "unsure" }, "pages that the scorer is least sure of"), "."),
  );
}

VIEWS.corrections = ["Corrections", correctionsView];

// The heading

const more = html("input", { type: "number", max: 1e9, required: "", "data-key": "more" });
let firstBudget;
const goOn = html("button", {});
const stopButton = button("Stop", () => act("stop"));
const review = button("Review", async () => {
  await navigate(place("pages", { order: "unsure" }), false, true);
  if (current.total) await current.step(1);
  else tell(html("span", {}, "There is no page to review."));
}, { title: "Keep or drop the pages that the scorer is least sure of" });

function showRun() {
  const { run, ending, spent, budget } = state;
  const words = run === "ended" ? (ending ? `${ending[0].toUpperCase()}${ending.slice(1)}.` : "It was cut short.") : "";
  const stalled = 2 * crawl.held.reduce((sum, [, count]) => sum + count, 0) > crawl.waiting;
  show(
    byId("ending"),
    html("span", { id: "run", class: `badge ${{ running: "kept", ended: "" }[run] ?? "waiting"}` }, run),
    html("progress", { value: spent, max: Math.max(budget, 1), "aria-hidden": true }),
    `${number(spent)} of ${counted(budget, "page")}. `,
    withCode(words.replace("; the same command resumes", "")),
    state.error && html("span", { class: "badge failed" }, withCode(state.error)),
    stalled && html("a", { id: "trouble", class: "badge failed", href: place("addresses", { kind: "held" }) }, `Most addresses wait for sites that fail: ${crawl.held[0][0]}`),
  );
  // The overview of a large crawl lags, and these two are always current.
  showFigures({ kept: state.kept, fetched: run === "ended" ? crawl.fetched : Math.max(crawl.fetched, spent) });
  firstBudget ??= Math.max(budget, 10);
  const suggested = run !== "running" && spent < budget ? 0 : firstBudget;
  if (!drafts.has("more") && more.valueAsNumber !== suggested) more.value = suggested;
  goOn.textContent = run !== "running" ? "Go on" : more.valueAsNumber < 0 ? "Lower" : "Extend";
  // `disabled` would take the focus from the button that was just pressed.
  goOn.ariaDisabled = run === "starting" || run === "stopping";
  stopButton.ariaDisabled = run !== "running" && run !== "starting";
}

// Staying current

let pollTimer;
let polling = Promise.resolve();

/** Reads the state. Tells whether the views have anything new to show. */
function poll() {
  const read = async () => {
    const before = state;
    state = await get("state", { known: before.version });
    if (state.overview) setCrawl(state.overview);
    showRun();
    const [latest, was] = [state.history.at(-1), before.history.at(-1)];
    const settled = was?.pending && latest.number === was.number && !latest.pending;
    // News of an earlier correction must not take the place of the answer to a later action.
    if (settled && (noticeOf === latest.number || !notice.firstChild)) tellOf(latest);
    return Boolean(state.overview) || JSON.stringify(state.history) !== JSON.stringify(before.history);
  };
  polling = polling.then(read, read).finally(() => {
    clearTimeout(pollTimer);
    const unsettled = state.busy || !["running", "ended"].includes(state.run);
    pollTimer = setTimeout(refresh, 1000 * (unsettled && !state.error ? BUSY_POLL_SECONDS : POLL_SECONDS));
  });
  return polling;
}

/** Whether redrawing the view now would get in the way. */
function inUse() {
  const main = byId("view");
  if (!getSelection().isCollapsed || main.querySelector("select:focus, textarea:focus, input:focus, #curve:focus, #curve:hover")) return true;
  return current.name === "pages" && (current.query.open || anySelected() || main.querySelector("#tools:hover, #page-list:hover, #page-list:focus-within"));
}

/** A list that is in use keeps its rows, but their verdicts follow the scorer, and so does the open page's. */
async function renewVerdicts() {
  const { pages, open } = current;
  const rows = await get("rows", { ids: [...pages, open].filter(Boolean).map((page) => page.id).join(" ") });
  if (current.pages !== pages || !getSelection().isCollapsed || document.activeElement.matches("select")) return;
  if (replaceRows(rows)) {
    current.corrected = true;
    current.draw();
  }
  const row = open === current.open && rows.find(([id]) => id === open?.id);
  if (row && JSON.stringify(readPage(row)) !== JSON.stringify(open)) await current.read();
}

let outdated = false;

async function refresh() {
  if (document.hidden) return;
  try {
    outdated = (await poll()) || outdated;
    if (outdated && !inUse()) outdated = !(await render(true, inUse));
    else if (outdated && current.pages) await renewVerdicts();
  } catch (error) {
    if (byId("run")) Object.assign(byId("run"), { className: "badge failed", textContent: "no answer" });
    complain(error);
  }
}

async function openConsole() {
  byId("kind").textContent = "Crawl console";
  document.body.append(notice);
  more.addEventListener("input", () => {
    drafts.set("more", more.value);
    showRun();
  });
  const onsubmit = (event) => {
    event.preventDefault();
    act("go-on", { budget: Math.max(1, Math.max(state.budget, state.spent) + more.valueAsNumber) }, "more");
  };
  show(byId("controls"), html("form", { onsubmit }, review, html("label", {}, "More pages", more), goOn, stopButton));
  addEventListener("unhandledrejection", (event) => complain(event.reason));
  document.addEventListener("visibilitychange", refresh);
  await poll();
  await start(server, crawl);
  showRun();
}

openConsole().catch(complain);

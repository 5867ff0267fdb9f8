// The views. `start` gives them a source of data: the file's own (offline.js) or a server (the console's script).

const PAGES_AT_ONCE = 25;
const ADDRESSES_AT_ONCE = 50;
const MOST_PRINTED = 10000;
const FILTERS = ["words", "fate", "cluster", "topic", "site", "language", "period", "change"];
const ORDERS = { "": "Best first", unsure: "Least sure first", newest: "Newest first", fetched: "As fetched", latest: "Last fetched first" };

let source;
/** The crawl's overview, and its clusters by id. */
let crawl, clusters;
/** What the console adds to the views. Each entry is optional. */
let controls = {};
/** The view on screen: its name and query, and perhaps `update(query)` and `onkey(key)`. */
let current = {};

function readPage([id, url, site, title, fate, score, topic, language, published, cluster, reason, answer, original, reviewer, parent, keywords, terms]) {
  return { id, url, site, title, fate, score, topic, language, published, cluster, reason, answer, original, reviewer, parent, keywords, terms };
}

const nameOf = (page) => isolated(page.title || decoded(page.url));
const pathTo = (cluster) => (cluster ? [...pathTo(clusters.get(cluster.parent)), cluster] : []);
const filtersOf = (query) => Object.fromEntries(FILTERS.filter((name) => query[name]).map((name) => [name, query[name]]));
/** Whether its score is what decided the page's fate. */
const isScored = (page) => page.answer === null && page.score !== null && ["kept", "off_topic", "dropped"].includes(page.fate);
const isToBeKept = (page) => page.answer && page.fate !== "kept" && crawl.answerable.includes(page.fate);
const startOf = (query) => Math.max(0, parseInt(query.start) || 0);
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

// The heading

function setCrawl(overview) {
  crawl = overview;
  clusters = new Map(crawl.clusters.map((cluster) => [cluster.id, { ...cluster, children: [] }]));
  for (const cluster of clusters.values()) clusters.get(cluster.parent)?.children.push(cluster);
  const { title, description, operator } = crawl.metadata;
  byId("name").textContent = title || crawl.topics.map((topic) => topic.name).join(", ") || "Crawl report";
  byId("description").textContent = [description, operator && `Collected by ${operator}.`].filter(Boolean).join(" ");
  byId("colophon").textContent =
    (crawl.days.length ? `Fetched ${crawl.days.join(" to ")}. ` : "") + `Written by focused ${crawl.version} on ${crawl.written}.`;
}

function showFigures({ kept, fetched }) {
  const figures = [
    ["Kept", number(kept), "pages", { fate: "kept" }],
    ["Dropped", number(fetched - kept), "pages", { fate: "not kept" }],
    ["Fetched", number(fetched), "pages"],
    ["Harvest", fetched ? percent(kept / fetched) : "–", "overview"],
    ["Sites", number(crawl.siteCount), "sites"],
    ["Waiting", number(crawl.waiting), "addresses"],
  ];
  const draw = ([term, figure, view, query]) => html("div", {}, html("dt", {}, term), html("dd", {}, goTo(view, query, figure)));
  keepingFocus(byId("figures"), () => show(byId("figures"), figures.map(draw)));
}

// The overview

/** Rows of value and count, as bars that are links. */
function tally(id, rows, target, { name = String, figure = ([, count]) => number(count), chosen, ...list } = {}) {
  // Undated pages get no bar, which would dwarf the others.
  const length = ([value, count]) => (value === "undated" ? 0 : count);
  const most = rows.reduce((highest, row) => Math.max(highest, length(row)), 1);
  const draw = (row) => {
    const look = { class: "tally", "--share": `${(100 * length(row)) / most}%`, href: target(...row), "aria-current": row[0] === chosen };
    return html("li", {}, html("a", look, html("span", {}, isolated(name(row[0]))), html("span", {}, figure(row))));
  };
  return growingList(id, rows, draw, list);
}

function forecastCard() {
  const { pages, kept, low, high, worthwhile } = crawl.forecast;
  if (!high) return card("Forecast", html("p", { id: "forecast" }, crawl.waiting ? "It takes some fetched pages to tell." : "No address is waiting, so going on would keep nothing more."));
  const at = (count) => `${(100 * count) / pages}%`;
  return card(
    "Forecast",
    html("p", { id: "forecast" }, `${counted(pages, "more page")} would keep about `, html("strong", {}, number(kept)), `, most likely ${number(low)} to ${number(high)}.`),
    html("div", { class: "range", "--low": at(low), "--high": at(high), "--kept": at(kept), "aria-hidden": true }),
    quiet(worthwhile ? "Going on is worthwhile." : "Going on would bring little. New seeds or wider keywords may bring more."),
  );
}

function reasonTally(kind, options) {
  return tally(kind, crawl[kind], (why) => place("addresses", { kind, why }), { name: (why) => why || "other reasons", ...options });
}

function overviewView() {
  const ofFetched = { figure: ([, kept, fetched]) => `${number(kept)} of ${number(fetched)}` };
  const keptWith = (field) => (value, count) => place("pages", { fate: count ? "kept" : null, [field]: value });
  const titled = (title, note) => [title, " ", html("small", {}, note)];
  const dropped = crawl.fates.filter(([fate]) => fate !== "kept" && fate !== "index");
  const dated = crawl.periods.some(([period]) => period !== "undated");
  const failure = !crawl.fetched && (crawl.failed.length || crawl.skipped.length || crawl.held.length) && [" See ", goTo("topic", {}, "what became of the seeds"), "."];
  const barren = ["See ", goTo("pages", {}, "why the pages were dropped"), ", and whether ", goTo("topic", {}, "the keywords and seeds"), " fit them."];
  return [
    crawl.fetched && !crawl.kept && card("No page has been kept", html("p", {}, barren)),
    html(
      "div",
      { class: "two" },
      card(titled("Harvest", "the share of fetched pages that were kept"), crawl.fetched ? harvestChart(crawl.harvest) : quiet("No page has been fetched.", failure)),
      html(
        "div",
        { class: "stack" },
        forecastCard(),
        card(["Next in the queue ", crawl.next.length && html("small", {}, goTo("addresses", {}, "all"))],
          crawl.next.length ? html("ol", { id: "next" }, crawl.next.map(([url]) => html("li", { class: "address" }, link(url, decoded(url))))) : quiet("Nothing.")),
      ),
    ),
    crawl.fetched && html(
      "div",
      { class: "columns" },
      card(titled("Sites", "kept of fetched"), tally("top-sites", crawl.sites, keptWith("site"), ofFetched)),
      dated && card(titled("Dates", "of kept pages"), tally("dates", crawl.periods, keptWith("period"))),
      html(
        "div",
        { class: "stack" },
        card(titled("Topics", "of kept pages"), tally("topics", crawl.byTopic, keptWith("topic"))),
        card(titled("Languages", "kept of fetched"), tally("languages", crawl.languages, keptWith("language"), { ...ofFetched, name: languageName })),
      ),
    ),
    html(
      "div",
      { class: "columns losses" },
      card(["Fetched and dropped ", dropped.length && html("small", {}, goTo("pages", { fate: "not kept" }, "all"))],
        tally("dropped", dropped, (fate) => place("pages", { fate }), { name: (fate) => crawl.wording[fate] })),
      card("Failed", (crawl.failed.length || !crawl.held.length) && reasonTally("failed"), crawl.held.length && [html("h3", {}, "Waiting for a site that fails"), reasonTally("held")]),
      card("Not fetched", reasonTally("skipped")),
    ),
  ];
}

// Clusters

const isLost = (id) => Boolean(id) && !clusters.has(Number(id));
const lostCluster = (id) => html("p", { id: "lost", role: "status" }, `There is no cluster ${id}. If there was, its pages have left the collection or are in other clusters now.`);

function clustersView(query) {
  if (!clusters.size) {
    return card("Clusters", quiet(crawl.kept ? withCode("The pages have not been clustered yet. The end of a run does that, and so does `focused report`.") : "No page was kept."));
  }
  const top = [...clusters.values()].filter((cluster) => !clusters.has(cluster.parent));
  const chosen = query.cluster ? clusters.get(Number(query.cluster)) : top[0];
  const path = pathTo(chosen);
  const option = (cluster) => new Option(`${"– ".repeat(pathTo(cluster).length - 1)}${cluster.label} (${number(cluster.size)})`, cluster.id, false, cluster === chosen);
  const onchange = (event) => navigate(place("clusters", { cluster: event.target.value }));
  const crumbs = path.slice(0, -1).flatMap((cluster) => [goTo("clusters", { cluster: cluster.id }, isolated(cluster.label)), " › "]);
  return html(
    "div",
    { class: "two" },
    card(crumbs.length ? ["Inside ", ...crumbs.slice(0, -1)] : "Clusters", clusterMap(path.at(-2)?.children ?? top, chosen, groupOf)),
    card(
      null,
      html("label", {}, "Cluster", html("select", { id: "chosen-cluster", onchange }, !chosen && new Option("Choose one", ""), [...clusters.values()].map(option))),
      html("div", { id: "cluster", class: "subject" }, chosen ? drawCluster(chosen) : lostCluster(query.cluster)),
    ),
  );
}

const groupOf = (cluster) => `${cluster.topic}, ${languageName(cluster.language)}`;

function drawCluster(cluster) {
  const typical = ([id, url, title]) =>
    html("li", {}, goTo("pages", { cluster: cluster.id, open: id }, nameOf({ url, title })), url === cluster.centre && html("span", { class: "quiet" }, " centre"));
  const children = cluster.children.map((child) => [child.id, child.size]);
  return [
    html("h2", {}, isolated(cluster.label)),
    quiet(`Cluster ${cluster.id} · ${groupOf(cluster)} · `, isolated((cluster.words ?? []).join(", "))),
    children.length && [html("h3", {}, "Smaller clusters in it"), tally("children", children, (id) => place("clusters", { cluster: id }), { name: (id) => clusters.get(id).label })],
    html("h3", {}, "Typical pages"),
    html("ul", { class: "typical" }, cluster.typical.map(typical)),
    html("a", { class: "button more", href: place("pages", { cluster: cluster.id }) }, `List its ${counted(cluster.size, "page")}`),
  ];
}

// Sites, addresses and seeds

let siteOrder = [];

function drawDiscovered([site, kept, fetched, through]) {
  const gave = quiet(`${number(kept)} kept of ${number(fetched)}`, through && [", found through ", link(through, decoded(through))]);
  return html("li", {}, html("div", {}, goTo("pages", { site }, isolated(site)), gave));
}

async function sitesView(query) {
  const [sites, start] = [await source.sites(), startOf(query)];
  const sorts = { kept: (row) => row[1], fetched: (row) => row[2], yield: (row) => row[1] / row[2] };
  const order = Object.hasOwn(sorts, query.order) ? query.order : "kept";
  // While the table is in use, its rows keep their places and only their numbers change.
  const table = current.hash === location.hash && byId("site-table");
  const inUse = table && (table.matches(":hover, :focus-within") || matchMedia("(hover: none)").matches);
  const places = new Map(inUse ? siteOrder.map((site, index) => [site, index]) : []);
  const placeOf = ([site]) => places.get(site) ?? sites.length;
  const sorted = sites.toSorted((a, b) => placeOf(a) - placeOf(b) || sorts[order](b) - sorts[order](a));
  const shown = sorted.slice(start, start + ADDRESSES_AT_ONCE);
  siteOrder = sorted.map(([site]) => site);
  const heading = (text, by) => html("th", { "aria-sort": by === order ? "descending" : null }, goTo("sites", { order: by }, text));
  const bar = (share) => html("td", {}, html("span", { class: "tally", "--share": percent(share) }, percent(share)));
  const draw = ([site, kept, fetched]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, goTo("pages", { site }, isolated(site)), controls.site?.(site)),
      html("td", {}, number(kept)),
      html("td", {}, number(fetched)),
      bar(fetched / Math.max(fetched, crawl.fetched)),
      bar(kept / fetched),
    );
  const head = html("tr", {}, html("th", {}, "Site"), heading("Kept", "kept"), heading("Fetched", "fetched"), html("th", {}, "Share"), heading("Yield", "yield"));
  return [
    controls.sites?.(),
    card(
      "Sites",
      quiet(sites.length ? "A site's share is of all fetched pages. Its yield is the part of its pages that were kept." : "No page has been fetched."),
      sites.length && html("table", { id: "site-table", class: "subject" }, html("thead", {}, head), html("tbody", {}, shown.map(draw))),
      pager("sites", query, start, shown.length, sites.length, ADDRESSES_AT_ONCE),
    ),
    crawl.discovered.length && card("Discovered beyond the seeds", growingList("discovered", crawl.discovered, drawDiscovered, { style: "rows" })),
    controls.blocked?.(),
  ];
}

const ADDRESS_KINDS = { waiting: "The queue", held: "Waiting for a site that fails", failed: "Failed", skipped: "Not fetched" };

async function addressesView(query) {
  const kind = Object.hasOwn(ADDRESS_KINDS, query.kind) ? query.kind : "waiting";
  const [why, start] = [kind === "waiting" ? "" : (query.why ?? ""), startOf(query)];
  const total = kind === "waiting" ? crawl.waiting : crawl[kind].reduce((sum, [reason, count]) => sum + (!why || reason === why) * count, 0);
  const rows = await source.addresses({ kind, why, start, count: ADDRESSES_AT_ONCE });
  const draw = ([url, priority, cause, referrer]) =>
    html(
      "li",
      {},
      html("div", {}, link(url, decoded(url)), !why && cause && quiet(isolated(cause)), referrer && quiet("linked from ", link(referrer, decoded(referrer)))),
      kind === "waiting" && html("div", { class: "verdict score" }, `priority ${priority}`),
    );
  const reasons = (of) => reasonTally(of, { chosen: kind === of ? why : null, first: 20 });
  const rest = total - start - rows.length;
  return html(
    "div",
    { class: "two narrow-first losses" },
    card(
      "Waiting",
      tally("waiting", [["The queue, best first", crawl.waiting]], () => place("addresses", { kind: "waiting" }), { chosen: kind === "waiting" ? "The queue, best first" : null }),
      crawl.held.length && [html("h3", {}, "Of these, for a site that fails"), reasons("held")],
      html("h2", {}, "Failed"), reasons("failed"),
      html("h2", {}, "Not fetched"), reasons("skipped"),
    ),
    card(
      null,
      html(
        "div",
        { class: "subject" },
        html("h2", {}, ADDRESS_KINDS[kind], why && [": ", isolated(why)]),
        html("ol", { id: "address-list", class: "rows" }, rows.map(draw)),
        !total && !rows.length && quiet("None."),
        rows.length < ADDRESSES_AT_ONCE && rest > 0 && quiet(withCode(source.unlisted(rest))),
        pager("addresses", query, start, rows.length, total, ADDRESSES_AT_ONCE),
      ),
    ),
  );
}

/** A value of the manifest, with a table for an object. */
function drawValue(value) {
  if (value === null || typeof value !== "object") return isolated(String(value ?? "none"));
  if (Array.isArray(value)) return isolated(value.map((item) => (typeof item === "object" ? JSON.stringify(item) : item)).join(", ") || "none");
  const rows = Object.entries(value).map(([name, item]) => html("div", {}, html("dt", {}, name), html("dd", {}, drawValue(item))));
  return rows.length ? html("dl", { class: "facts" }, rows) : "none";
}

async function manifestView() {
  const { runs, topics, answers, seeds, arguments: given, settings, model, sites, versions, reviewer_answers: reviewed } = await source.manifest();
  const moment = (time) => time.replace("T", " ").replace("Z", " UTC");
  const drawRun = ({ kind, started, ended, finish_reason, fetched, kept }) =>
    html("li", {}, html("div", {}, moment(started), quiet([kind, ended ? `until ${moment(ended)}` : "no end was recorded", finish_reason?.replaceAll("_", " ")].filter(Boolean).join(" · "))),
      ended && html("div", { class: "verdict" }, `${number(fetched)} fetched`, kept != null && `, ${number(kept)} kept in all`));
  const drawAnswer = ([url, keep]) =>
    html("li", {}, html("div", {}, link(url, decoded(url))), html("div", { class: "verdict" }, html("span", { class: `badge ${keep ? "kept" : "failed"}` }, keep ? "keep" : "drop")));
  const filled = (topic) => Object.fromEntries(Object.entries(topic).filter(([, value]) => value && Object.keys(value).length));
  return [
    card("How the collection was made", quiet(withCode("This is `manifest.json`. `focused crawl --manifest manifest.json --out FOLDER` runs the crawl again.")),
      html("h3", {}, "Runs"), growingList("run-list", runs, drawRun, { style: "rows", empty: "None was recorded." })),
    html(
      "div",
      { class: "columns" },
      card("Topic", topics.map((topic) => drawValue(filled({ ...topic, seeds: null }))), html("h3", {}, goTo("topic", {}, counted(seeds.length, "seed")))),
      card("Options", drawValue({ ...given, ...settings, ...filled({ model, ...sites }) })),
      card("Versions", drawValue(versions)),
    ),
    card("Answers", growingList("answer-list", Object.entries(answers), drawAnswer, { style: "rows" })),
    Object.keys(reviewed).length && card("A language model's answers", drawValue(reviewed)),
  ];
}

async function topicView() {
  const seeds = await source.seeds();
  const outcomes = { failed: "failed", waiting: "waiting", dropped: "dropped", read: "read for links", kept: "kept" };
  const groups = Object.keys(outcomes).map((outcome) => seeds.filter((seed) => seed[2] === outcome)).filter((group) => group.length);
  const counts = groups.map((group) => `${number(group.length)} ${outcomes[group[0][2]]}`);
  const draw = ([url, target, outcome, words]) =>
    html(
      "li",
      {},
      html("div", {}, link(url, decoded(url)), target && quiet("redirects to ", link(target, decoded(target)))),
      html("div", { class: "verdict" }, html("span", { class: `badge ${outcome}` }, words)),
    );
  const keywords = (topic) => controls.keywords?.(topic) ?? html("p", {}, isolated(topic.keywords.join(", ") || "None."));
  return [
    crawl.topics.map((topic) => card(["Keywords of ", isolated(topic.name)], keywords(topic))),
    card(
      "Seeds",
      controls.seeds?.(),
      html("p", { id: "seeds-note", class: "quiet" }, seeds.length && `${counted(seeds.length, "seed")}: ${counts.join(", ")}.`),
      growingList("seed-list", groups.flat(), draw, { style: "rows", first: 25, empty: "The crawl has no seeds." }),
    ),
  ];
}

// Pages

function verdictOf(page) {
  if (isToBeKept(page)) return html("span", { class: "badge waiting" }, "to be kept");
  const wording = page.answer && page.fate === "kept" ? "kept in review" : crawl.wording[page.fate];
  return [
    html("span", { class: `badge ${{ kept: "kept", rejected: "failed" }[page.fate] ?? ""}` }, wording),
    isScored(page) && html("span", { class: "score", title: "Score, from 0 to 1" }, page.score.toFixed(2)),
  ];
}

/** Why the page was kept or dropped. */
function whyOf(page) {
  const score = page.score?.toFixed(2);
  if (isToBeKept(page)) return "You chose to keep it. If the crawl has pipelines of your own, it passes them at the end of the next run.";
  if (page.answer && page.fate === "kept") return "Kept by your own answer.";
  const known = {
    kept: `Kept${page.topic ? ` for the topic ${page.topic}` : ""}, with a score of ${score}.${page.score < 0.5 ? "" : " Pages are kept from 0.50."}`,
    dropped: `Dropped by one of the crawl's own pipelines${score ? `, with a score of ${score}` : ""}.`,
    off_topic: `Dropped as off topic, with a score of ${score}. Pages are kept from 0.50.`,
    rejected: "Dropped by your own answer.",
    waiting: "On topic so far. It passes the pipelines of your own when the run ends.",
    index: "A feed or sitemap, read only for its links.",
  };
  const verdict = known[page.fate] ?? `Dropped: ${crawl.wording[page.fate]}.`;
  return [verdict, page.reason && `(${page.reason})`, crawl.explained[page.fate]].filter(Boolean).join(" ");
}

function drawPage(page, query, before) {
  const facts = [
    pathTo(clusters.get(page.cluster)).filter((_, depth, path) => !depth || depth === path.length - 1).map((cluster) => cluster.label).join(" › "),
    crawl.topics.length > 1 && page.fate === "kept" && page.topic,
    page.language !== "und" && crawl.languages.length > 1 && languageName(page.language),
    page.published,
    page.reason,
    page.reviewer && `reviewer: ${page.reviewer}`,
    page.keywords,
  ].filter(Boolean);
  return html(
    "li",
    { "aria-current": page.id === query.open },
    before,
    html(
      "div",
      { class: "about" },
      html("a", { href: place("pages", { ...query, open: page.id }), "data-key": page.id }, nameOf(page)),
      page.title && html("p", { class: "quiet address" }, decoded(page.url)),
      quiet(facts.flatMap((fact, index) => [index && " · ", isolated(fact)])),
    ),
    html("div", { class: "verdict" }, verdictOf(page)),
  );
}

/** `details` has the page, the `path` to it and its `original`. From the console, it also has `keywords` and `text`. */
function drawReader(details, query) {
  const close = html("a", { class: "button", href: place("pages", { ...query, open: null }) }, "Close");
  if (!details) return [html("p", { class: "bar" }, "The crawl has no such page.", close)];
  const { page, path, original, terms = page.terms, keywords, text } = details;
  const openLink = (other) => (other.fate ? goTo("pages", { ...query, open: other.id }, nameOf(other)) : link(other.url, decoded(other.url)));
  const step = (other) =>
    html(
      "li",
      {},
      other.anchor && other.anchor !== other.title && html("span", { class: "quiet" }, "by the link “", isolated(other.anchor), "” to "),
      openLink(other),
      " ",
      other.fate && html("span", { class: "whole" }, verdictOf(other)),
    );
  const held = ([word, count]) => html("span", { class: "held" }, html("mark", { class: "keyword" }, isolated(word)), `×${number(count)}`);
  const listed = (title, kind, words) =>
    words && html("p", { class: `terms-${kind}` }, html("span", { class: "quiet" }, title), words.length ? words.map((word) => html("mark", { class: kind }, isolated(word))) : "none");
  return [
    html("div", { class: "bar" }, html("span", { class: "actions" }, controls.page?.(page)), close),
    html("h2", { id: "reader-title", tabindex: -1 }, nameOf(page)),
    html("p", { class: "quiet" }, link(page.url, decoded(page.url))),
    html(
      "div",
      { id: "why" },
      html("p", {}, whyOf(page)),
      page.reviewer && html("p", {}, `The reviewer, a language model, answered: ${page.reviewer}.`),
      original && html("p", {}, "The first copy is ", openLink(original)),
      page.keywords && html("p", {}, html("span", { class: "quiet" }, "Keywords in it: "), isolated(page.keywords)),
      keywords && html("p", {}, html("span", { class: "quiet" }, "Keywords in it: "), keywords.length ? keywords.map(held) : "none"),
      listed("Terms for it: ", "for", terms?.pro),
      listed("Terms against it: ", "against", terms?.contra),
      (terms?.rules ?? []).map((rule) => html("p", {}, rule)),
    ),
    html("h3", {}, path.length > 1 ? "The path to it" : page.parent ? "No fetched page led to it" : "The crawl started from it"),
    path.length > 1 && html("ol", { id: "path" }, path.map(step)),
    text
      ? html("div", { id: "text", dir: "auto" }, text.map(([part, kind]) => (kind ? html("mark", { class: kind }, part) : part)))
      : quiet(withCode("The report holds no text. `focused serve` shows it, and has the terms for and against every page.")),
  ];
}

function filterMenus() {
  const withCount = (name, count) => `${name} (${number(count)})`;
  const dropped = [["not kept", withCount("dropped, for any reason", crawl.fetched - crawl.kept)]];
  return {
    fate: ["Fate", [...dropped, ...crawl.fates.map(([fate, count]) => [fate, withCount(crawl.wording[fate], count)])]],
    topic: ["Topic", crawl.byTopic.map(([topic, count]) => [topic, withCount(topic, count)])],
    cluster: ["Cluster", [...clusters.values()].map((it) => [it.id, withCount("– ".repeat(pathTo(it).length - 1) + it.label, it.size)])],
    site: ["Site", crawl.sites.map(([site, , count]) => [site, withCount(site, count)])],
    language: ["Language", crawl.languages.map(([code, , count]) => [code, withCount(languageName(code), count)])],
    period: ["Published", crawl.periods.map(([period]) => [period, period])],
  };
}

/** The list and the reader. Its form stays while the query changes, so that typing is not interrupted. */
function pagesView() {
  const words = html("input", { type: "search", name: "words", "aria-keyshortcuts": "/" });
  const menus = html("div", { id: "menus" });
  const toResults = (event) => {
    event.preventDefault();
    results.focus({ preventScroll: true });
  };
  const form = html("form", { id: "filters", role: "search", autocomplete: "off", onsubmit: toResults },
    html("label", {}, "Search titles and addresses", words),
    html("details", { open: matchMedia("(max-width: 52rem)").matches ? null : "" }, html("summary", {}, "Filters and order"), menus));
  const results = html("div", { id: "results", class: "subject", tabindex: -1 });
  const reader = html("section", { id: "reader", class: "card", "aria-label": "The open page", tabindex: -1 });
  const root = html("div", { id: "page-browser" }, card(null, form), html("div", { class: "panes" }, card(null, results), reader));
  const view = { root, query: {}, pages: [], total: 0 };
  let listed = null;
  /** The ids of the rows that have been on screen with these filters and this order. */
  let shown = new Set();

  form.addEventListener("input", (event) => {
    const typing = event.target === words && view.query.words;
    navigate(place("pages", { change: view.query.change, ...Object.fromEntries(new FormData(form)) }), typing);
  });

  const drawMenus = (query) => {
    const menu = (name, title, options) => {
      if (query[name] && !options.some(([value]) => String(value) === query[name])) options.push([query[name], query[name]]);
      const drawn = options.map(([value, text]) => new Option(text, value, false, String(value) === query[name]));
      return (options.length > 2 || query[name]) && html("label", {}, title, html("select", { name, "data-key": name }, drawn));
    };
    const filters = Object.entries(filterMenus()).map(([name, [title, options]]) => menu(name, title, [["", "All"], ...options]));
    keepingFocus(menus, () => show(menus, filters, menu("order", "Order", Object.entries(ORDERS))));
  };

  view.draw = () => {
    const { query, pages, total } = view;
    const filtered = Object.keys(filtersOf(query)).length > 0;
    const all = crawl.fates.reduce((sum, [, count]) => sum + count, 0);
    const count = (filtered ? `${number(total)} of ${counted(Math.max(all, total), "page")}` : counted(total, "page")) + (query.change ? ", moved by a correction" : "");
    keepingFocus(results, () =>
      show(
        results,
        html("p", { class: "bar" }, html("span", { id: "count", role: "status" }, count), filtered && goTo("pages", { order: query.order }, "Clear filters")),
        isLost(query.cluster) && lostCluster(query.cluster),
        controls.list?.(view),
        html("ol", { id: "page-list", class: "rows" }, pages.map((page) => drawPage(page, query, controls.row?.(page, view)))),
        pager("pages", { ...query, open: null }, startOf(query), pages.length, total, PAGES_AT_ONCE),
      ),
    );
    results.querySelector("[data-key=Next][href]")?.addEventListener("click", async (event) => {
      if (!view.corrected) return;
      event.preventDefault();
      await turnTo(await nextStart(), false);
    });
  };

  view.read = async () => {
    const { query } = view;
    root.classList.toggle("reading", Boolean(query.open));
    reader.hidden = !query.open;
    const details = query.open && (await source.page(query.open));
    if (query !== view.query) return;
    const moved = view.open?.id !== details?.page?.id;
    view.open = details?.page;
    keepingFocus(reader, () => show(reader, query.open ? drawReader(details, query) : []));
    if (!moved || !view.open) return;
    reader.scrollTop = 0;
    byId("reader-title")?.focus({ preventScroll: true });
    results.querySelector("li[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    reader.scrollIntoView({ block: reader.offsetHeight < innerHeight ? "nearest" : "start" });
  };

  /** The rows stay as they are while only the open page changes, so that a correction doesn't move them. */
  view.update = async (query, reload = false) => {
    const closed = !query.open && view.query.open;
    view.query = query;
    if (words.value !== (query.words ?? "")) words.value = query.words ?? "";
    const wanted = place("pages", { ...query, open: null });
    if (reload || wanted !== listed) {
      drawMenus(query);
      const found = await source.pages({ ...filtersOf(query), order: query.order, start: startOf(query), count: PAGES_AT_ONCE, replaces: view.formerList });
      if (query !== view.query) return;
      const list = place("pages", { ...filtersOf(query), order: query.order });
      const goesOn = list === view.list && startOf(query) >= view.start;
      shown = new Set([...(goesOn ? shown : []), ...found.pages.map((page) => page.id)]);
      Object.assign(view, { formerList: view.listName }, found, { list, start: startOf(query), corrected: false });
      listed = wanted;
    }
    view.draw();
    await view.read();
    if (closed && !form.contains(document.activeElement)) results.querySelector(`[data-key="${CSS.escape(closed)}"]`)?.focus();
  };

  /** Answers move pages out of the rows on screen, and others move up. The next rows begin with the first not yet shown. */
  const nextStart = async () => {
    const start = startOf(view.query);
    if (!view.corrected) return start + PAGES_AT_ONCE;
    const { pages } = await source.pages({ ...filtersOf(view.query), order: view.query.order, start, count: 2 * PAGES_AT_ONCE });
    const first = pages.findIndex((page) => !shown.has(page.id));
    return start + (first < 0 ? PAGES_AT_ONCE : first);
  };
  const turnTo = (start, replace) => navigate(place("pages", { ...view.query, start: start || null, open: null }), replace, true);

  /** Opens the next page or the one before, turning the list's page if need be. */
  view.step = async (by) => {
    const index = view.pages.findIndex((page) => page.id === view.query.open);
    const start = startOf(view.query) + by * PAGES_AT_ONCE;
    let next = view.pages[index < 0 ? 0 : index + by];
    if (!next && start > -PAGES_AT_ONCE && start < view.total) {
      await turnTo(by > 0 ? await nextStart() : Math.max(0, start), true);
      next = view.pages.at(by > 0 ? 0 : -1);
    }
    if (next) await navigate(place("pages", { ...view.query, open: next.id }), Boolean(view.query.open));
  };

  view.onkey = (key) => {
    if (key === "Escape" && view.query.open) return navigate(place("pages", { ...view.query, open: null }));
    return (key === "j" || key === "k") && view.step(key === "j" ? 1 : -1);
  };
  return view;
}

function describeFilter([name, value]) {
  if (name === "change") return "Moved by a correction";
  const [title, options] = filterMenus()[name] ?? ["Search", []];
  const chosen = options.find(([option]) => String(option) === value)?.[1];
  return `${title}: ${chosen?.replace(/^(– )+| \([\d,]+\)$/g, "") ?? value}`;
}

/** On paper, the list of pages is whole, and it follows the overview too. */
function preparePrint() {
  if (!["overview", "pages"].includes(current.name)) return;
  const query = current.name === "pages" ? current.query : {};
  const { pages, total } = source.pagesAtOnce({ ...filtersOf(query), order: query.order, start: 0, count: MOST_PRINTED });
  const note = total > pages.length && quiet(`The first ${number(pages.length)} of ${number(total)}. An export holds all kept pages.`);
  const filters = Object.entries(filtersOf(query)).map(describeFilter).join(" · ");
  show(byId("printed"), html("h2", {}, counted(total, "page")), filters && quiet(filters), note, html("ol", { class: "rows" }, pages.map((page) => drawPage(page, {}))));
}

// Moving between views

/** No element may have a view's name as its id, or the browser would jump to it. */
const VIEWS = {
  overview: ["Overview", overviewView],
  pages: ["Pages", null],
  clusters: ["Clusters", clustersView],
  sites: ["Sites", sitesView],
  addresses: ["Addresses", addressesView],
  topic: ["Topic", topicView],
  manifest: ["Manifest", manifestView],
};

function navigate(hash, replace = false, reload = false) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  return render(reload);
}

/** Where the reader was in each entry of the browser's history. The browser would go there before the view is drawn. */
const readingPlaces = new Map();
let entry;

function notePlace() {
  if (entry && entry === history.state?.entry) readingPlaces.set(entry, [scrollY, byId("reader")?.scrollTop ?? 0]);
}

/** Scrolls to the list or the details that a link has chosen, unless their start is in view. */
function revealSubject() {
  const subject = byId("view").querySelector(".subject");
  if (!subject?.offsetParent || document.activeElement.matches("input, select")) return;
  const { top } = subject.getBoundingClientRect();
  if (top >= byId("views").getBoundingClientRect().bottom && top < 0.75 * innerHeight) return;
  subject.scrollIntoView();
  fill(subject, { tabindex: -1 }, []).focus({ preventScroll: true });
}

/** Shows the view that the address names. Tells whether it did: `inTheWay` may call it off once the data is there. */
async function render(reload = false, inTheWay = () => false) {
  const { hash } = location;
  const [, named, search] = hash.match(/^#?([^?]*)\??(.*)$/);
  const name = Object.hasOwn(VIEWS, named) ? named : "overview";
  const query = Object.fromEntries(new URLSearchParams(search));
  const main = byId("view");
  for (const tab of byId("views").children) tab.setAttribute("aria-current", tab.getAttribute("href") === `#${name}`);
  document.title = `${byId("name").textContent}: ${VIEWS[name][0].toLowerCase()}`;
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  const [before, { entry: shown, place: reloadedAt }] = [{ ...current }, history.state];
  const arriving = before.name && before.name !== name;
  if (name === "pages") {
    if (current.name !== name) show(main, (current = Object.assign(pagesView(), { name })).root);
    if (arriving && document.activeElement === document.body) main.focus({ preventScroll: true });
    await current.update(query, reload);
  } else {
    const content = await VIEWS[name][1](query);
    if (hash !== location.hash || inTheWay()) return false;
    current = { name, query, hash };
    keepingFocus(main, () => {
      show(main, content);
      fitCharts();
    });
  }
  if (shown === entry || shown !== history.state?.entry) return true;
  const left = readingPlaces.get((entry = shown)) ?? reloadedAt;
  const chooses = name === "pages" ? !arriving && !query.open && startOf(query) !== startOf(before.query ?? query) : search || before.query?.start;
  if (left) {
    scrollTo(0, left[0]);
    byId("reader")?.scrollTo(0, left[1]);
  } else {
    if (arriving && !query.open && main.getBoundingClientRect().top < 0) main.scrollIntoView();
    if (chooses) revealSubject();
  }
  notePlace();
  return true;
}

let keys = Promise.resolve();

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  // A key that is held down may move through the pages, but corrects only one.
  if (event.repeat && !["j", "k"].includes(event.key)) return;
  if (event.key === "/") {
    event.preventDefault();
    const toSearch = () => byId("filters").elements.words.focus();
    if (current.name !== "pages") navigate("#pages");
    else if (!byId("filters").offsetParent) navigate(place("pages", { ...current.query, open: null }));
    return toSearch();
  }
  // One at a time, so that quick typing acts on the pages that it seems to.
  keys = keys.then(() => current.onkey?.(event.key) || controls.onkey?.(event.key)).catch((error) => controls.failed?.(error));
}

function start(given, overview) {
  source = given;
  setCrawl(overview);
  showFigures(crawl);
  show(byId("views"), Object.entries(VIEWS).map(([name, [title]]) => goTo(name, {}, title)));
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => render());
  for (const event of ["scroll", "click"]) addEventListener(event, notePlace, { capture: true });
  addEventListener("beforeunload", () => history.replaceState({ entry, place: readingPlaces.get(entry) }, ""));
  addEventListener("resize", fitCharts);
  addEventListener("keydown", onKey);
  addEventListener("beforeprint", preparePrint);
  addEventListener("afterprint", () => show(byId("printed")));
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? byId("printed").firstChild || preparePrint() : show(byId("printed"))));
  return render();
}

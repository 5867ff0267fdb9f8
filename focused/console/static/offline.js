// The report's source: the data in the file itself. ../_catalogue.py finds pages by the same rules.

const PLAIN_LETTERS = { ß: "ss", ς: "σ", ø: "o", ł: "l", đ: "d", ı: "i", œ: "oe", æ: "ae" };

/** Text without case, accents and typographic quotes. */
function fold(text) {
  const lower = text.toLowerCase();
  if (!/[^\0-\x7f]/.test(lower)) return lower;
  return lower
    .replace(/[‘’‚ʼ´]/g, "'")
    .replace(/[“”„«»「」]/g, '"')
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\u00ad]/g, "")
    .replace(/[ßςøłđıœæ]/g, (letter) => PLAIN_LETTERS[letter]);
}

/** The words of a search, and each quoted phrase as one. */
function searchTerms(words) {
  const found = [...fold(words).matchAll(/"([^"]*)"?|[^\s"]+/g)].map(([whole, phrase]) => phrase ?? whole);
  return found.map((term) => term.replace(/\s+/g, " ").replace(/^[' ]+|[' ]+$/g, "")).filter(Boolean);
}

function readBlocks(name) {
  return [...document.querySelectorAll(`[data-block="${name}"]`)].flatMap((block) => {
    block.remove();
    return JSON.parse(block.textContent);
  });
}

function offlineSource() {
  const [sites, seeds, addresses, [manifest]] = ["sites", "seeds", "addresses", "manifest"].map(readBlocks);
  const pages = readBlocks("pages").map(readPage);
  let pageOf;
  const doubt = (page) => (isScored(page) ? Math.abs(page.score - 0.495) : 1);
  const orders = {
    unsure: (a, b) => doubt(a) - doubt(b),
    newest: (a, b) => (a.published === b.published ? 0 : (a.published ?? "") < (b.published ?? "") ? 1 : -1),
    fetched: () => 0,
    latest: () => 0,
    best: (a, b) => (b.fate === "kept") - (a.fate === "kept") || (b.score ?? -1) - (a.score ?? -1),
  };
  const sorted = new Map();
  const tests = {
    words: (words) => {
      const terms = searchTerms(words);
      return (page) => {
        page.folded ??= fold(`${page.title} ${decoded(page.url)} ${page.url.includes("%") ? page.url : ""}`).replace(/[\s"]+/g, " ");
        return terms.every((term) => page.folded.includes(term));
      };
    },
    fate: (fate) => (page) => (fate === "not kept" ? page.fate !== "kept" && page.fate !== "index" : page.fate === fate),
    cluster: (id) => {
      const within = [...clusters.values()].filter((cluster) => pathTo(cluster).some((above) => String(above.id) === id));
      const ids = new Set(within.map((cluster) => cluster.id));
      return (page) => ids.has(page.cluster);
    },
    period: (period) => (page) => (page.published ?? "undated").startsWith(period),
  };

  function findPages({ order, start, count, replaces, ...filters }) {
    const by = Object.hasOwn(orders, order) ? order : "best";
    if (!sorted.has(by)) sorted.set(by, by === "latest" ? pages.toReversed() : pages.toSorted(orders[by]));
    const wanted = Object.entries(filters).map(([name, value]) => tests[name]?.(value) ?? ((page) => page[name] === value));
    const matches = sorted.get(by).filter((page) => wanted.every((test) => test(page)));
    return { total: matches.length, pages: matches.slice(start, start + count) };
  }

  function details(id) {
    pageOf ??= new Map(pages.map((page) => [page.id, page]));
    const path = new Set();
    for (let step = pageOf.get(id); step && !path.has(step); step = pageOf.get(step.parent)) path.add(step);
    const page = pageOf.get(id);
    return page && { page, path: [...path].reverse(), original: pageOf.get(page.original) };
  }

  return {
    sites: () => sites,
    seeds: () => seeds,
    manifest: () => manifest,
    addresses({ kind, why, start, count }) {
      const lists = addresses.filter((list) => list[0] === kind && (!why || list[1] === why));
      return [...new Map(lists.flatMap((list) => list[2]).map((row) => [row[0], row])).values()].slice(start, start + count);
    },
    unlisted: (rest) => `${number(rest)} more are not in this file. \`focused serve\` lists them.`,
    pages: findPages,
    pagesAtOnce: findPages,
    page: details,
  };
}

start(offlineSource(), readBlocks("overview")[0]);
show(
  byId("ending"),
  crawl.budget && `Budget: ${counted(crawl.budget, "page")}. `,
  withCode(crawl.ending ? `The run ended: ${crawl.ending}.` : "The run has not ended."),
);

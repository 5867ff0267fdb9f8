// Crawled text reaches the page only through `append` and `textContent`, and its addresses only through `link`.
"use strict";

const ROWS_AT_FIRST = 8;

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const percent = (share) => `${Math.round(share * 100)}%`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
const quiet = (...children) => html("p", { class: "quiet" }, ...children);
// A right-to-left title must not reorder what stands beside it.
const isolated = (text) => html("bdi", {}, text);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child));
  return element;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function link(url, text) {
  if (!/^https?:\/\//i.test(url)) return isolated(text);
  return html("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, isolated(text));
}

const button = (text, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, text);
const card = (title, ...children) => html("section", { class: "card" }, title && html("h2", {}, title), ...children);
const show = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter((child) => child));

/** The address of a view. All that a view shows is in it, so a reload, Back and a copied link keep the view. */
function place(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return `#${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

const goTo = (view, query, ...children) => html("a", { href: place(view, query) }, ...children);

/** Runs `redraw`, and gives the focus to the new element that stands for the one that had it. */
function keepingFocus(root, redraw) {
  const keyOf = (element) => element.dataset.key || element.id || element.getAttribute("href") || element.textContent;
  const had = root.contains(document.activeElement) && root !== document.activeElement && keyOf(document.activeElement);
  redraw();
  if (!had || root.contains(document.activeElement)) return;
  const focusable = [...root.querySelectorAll("a[href], button:enabled, input, select, textarea, [tabindex]")];
  (focusable.find((it) => keyOf(it) === had) ?? root).focus({ preventScroll: true });
}

function decoded(url) {
  try {
    return url.includes("%") ? decodeURI(url).replace(/\p{C}/gu, encodeURIComponent) : url;
  } catch {
    return url;
  }
}

function languageName(code) {
  try {
    return code === "und" ? "Unknown" : new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

/** A list that starts short and grows on request. `grown` remembers how far, for when the view is drawn again. */
const grown = new Map();
function growingList(id, items, draw, { first = ROWS_AT_FIRST, empty = "None.", style = "" } = {}) {
  if (!items.length) return html("div", { id }, quiet(empty));
  const list = html("ul", { class: style });
  const grow = (count) => {
    const added = items.slice(list.children.length, list.children.length + count).map(draw);
    list.append(...added);
    const left = items.length - list.children.length;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = !left;
    return added[0];
  };
  const showMore = () => {
    fill(grow(Math.min(2000, Math.max(50, list.children.length))), { tabindex: -1 }, []).focus();
    grown.set(id, list.children.length);
  };
  const more = button("", showMore, { class: "more", "data-key": `more ${id}` });
  grow(grown.get(id) ?? (items.length <= first + 2 ? items.length : first));
  return html("div", { id }, list, more);
}

/** Links to the rows before and after those shown. */
function pager(view, query, start, shown, total, step) {
  if (total <= step && !start) return null;
  const turn = (text, to, possible) =>
    html("a", { class: "button", "data-key": text, href: possible ? place(view, { ...query, start: to || null }) : null }, text);
  return html(
    "p",
    { class: "bar pager" },
    turn("Previous", Math.max(0, Math.min(start - step, step * Math.floor((total - 1) / step))), start > 0),
    html("span", { id: "position", class: "quiet" }, shown ? `${number(start + 1)} to ${number(start + shown)} of ${number(total)}` : "The list ends before this."),
    turn("Next", start + step, shown === step && start + step < total),
  );
}

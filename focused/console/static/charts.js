// The harvest curve and the map of clusters.

const MOST_CIRCLES = 60;

/** Makes `chart` one that `fitCharts` fills. It is drawn to its width, so that its text keeps its size on any screen. */
function drawnToWidth(chart, draw) {
  let width = 0;
  chart.classList.add("chart");
  chart.fit = () => chart.clientWidth !== width && chart.replaceChildren(draw((width = chart.clientWidth)));
  return chart;
}

const fitCharts = () => document.querySelectorAll(".chart").forEach((chart) => chart.fit());

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, rough)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

function harvestChart({ span, points: counts }) {
  const points = counts.map(([at, kept, lately]) => ({ at, kept, overall: kept / at, recent: lately / Math.min(at, span) }));
  const [count, total] = [points.length, points.at(-1).at];
  const reading = html("output", { id: "reading" });
  const chart = html("div", { id: "curve", tabindex: 0, role: "group", "aria-label": "Harvest curve. The arrow keys read it out." });
  const [height, left, right, top, bottom] = [210, 40, 28, 14, 40];
  const cursor = svg("line", { class: "cursor", y1: top, y2: height - bottom });
  const x = (at) => left + (at / total) * (chart.clientWidth - left - right);
  const y = (share) => top + (1 - share) * (height - top - bottom);
  let current = count - 1;
  const read = (index) => {
    current = Math.max(0, Math.min(count - 1, index));
    const { at, kept, overall, recent } = points[current];
    fill(cursor, { x1: x(at), x2: x(at) }, []);
    reading.textContent = `${number(kept)} of ${number(at)} kept: ${percent(overall)}, recently ${percent(recent)}`;
  };

  drawnToWidth(chart, (width) => {
    const line = (name) => [{ ...points[0], at: 0 }, ...points].map((point) => `${x(point.at)},${y(point[name])}`).join(" ");
    const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
    picture.append(svg("polygon", { class: "area", points: `${x(0)},${y(0)} ${line("overall")} ${x(total)},${y(0)}` }));
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      picture.append(
        svg("line", { class: "grid", x1: x(0), x2: x(total), y1: y(share), y2: y(share) }),
        svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
      );
    }
    for (let at = 0; at <= total; at += roundStep((total * 90) / Math.max(width, 90))) {
      picture.append(svg("text", { x: x(at), y: y(0) + 17, "text-anchor": "middle" }, number(at)));
    }
    picture.append(
      svg("text", { x: x(total / 2), y: height - 4, "text-anchor": "middle" }, "pages fetched"),
      cursor,
      svg("polyline", { class: "recent", points: line("recent") }),
      svg("polyline", { class: "overall", points: line("overall") }),
    );
    read(current);
    return picture;
  });
  chart.addEventListener("pointermove", (event) => {
    const across = (event.clientX - chart.getBoundingClientRect().left - left) / (x(total) - left);
    read(Math.round(across * count) - 1);
  });
  chart.addEventListener("pointerleave", () => read(count - 1));
  chart.addEventListener("keydown", (event) => {
    const stride = Math.ceil(count / 40);
    const step = { ArrowLeft: -stride, ArrowRight: stride, Home: -count, End: count }[event.key];
    if (!step) return;
    event.preventDefault();
    read(current + step);
  });
  const keys = [html("span", { class: "key" }, "All pages so far"), html("span", { class: "key recent" }, `The last ${number(span)}`)];
  return [html("p", { class: "legend" }, keys, reading), chart];
}

/** Circles near their clusters' places, pushed apart until none overlaps. */
function arrange(shown, width, height) {
  const total = shown.reduce((size, cluster) => size + cluster.size, 0);
  const scale = Math.min(
    Math.sqrt((0.42 * width * height) / Math.PI / total),
    (0.3 * Math.min(width, height)) / Math.sqrt(shown[0].size),
  );
  const circles = shown.map((cluster, index) => ({
    cluster,
    radius: Math.max(8, scale * Math.sqrt(cluster.size)),
    // The nudge parts clusters that share a place.
    x: width * (0.2 + 0.6 * (cluster.x ?? 0.5)) + Math.cos(index * 2.4),
    y: height * (0.2 + 0.6 * (cluster.y ?? 0.5)) + Math.sin(index * 2.4),
  }));
  for (let round = 0; round < 200; round++) {
    circles.forEach((a, index) => {
      for (const b of circles.slice(0, index)) {
        const distance = Math.hypot(a.x - b.x, a.y - b.y) || 1;
        const push = Math.max(0, a.radius + b.radius + 5 - distance) / distance / 2;
        const [dx, dy] = [(a.x - b.x) * push, (a.y - b.y) * push];
        [a.x, a.y, b.x, b.y] = [a.x + dx, a.y + dy, b.x - dx, b.y - dy];
      }
      a.x = Math.max(a.radius + 3, Math.min(width - a.radius - 3, a.x));
      a.y = Math.max(a.radius + 3, Math.min(height - a.radius - 3, a.y));
    });
  }
  return circles;
}

/** As much of the label as fits into the circle, a word to a line. */
function circleLabel({ cluster, radius, x, y }, size) {
  const leading = size * 1.25;
  const lines = cluster.label.split(", ").slice(0, Math.max(1, Math.floor((radius * 1.2) / leading)));
  return lines.map((line, index) => {
    const offset = (index - (lines.length - 1) / 2) * leading;
    const letters = [...line];
    const letterWidth = size * (/[\u2e80-\ud7ff]/.test(line) ? 1 : 0.56);
    const room = Math.floor((2 * Math.sqrt(Math.max(0, radius ** 2 - (Math.abs(offset) + size / 2) ** 2))) / letterWidth);
    if (letters.length > room && room < 5) return null;
    return svg("text", { x, y: y + offset }, letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : line);
  });
}

/** Sibling clusters as circles, each a link to its place, and the legend. */
function clusterMap(siblings, chosen, groupOf) {
  const shown = siblings.toSorted((a, b) => b.size - a.size).slice(0, MOST_CIRCLES);
  const groups = [...new Set(shown.map(groupOf))];
  const hue = (group) => 172 + 137 * groups.indexOf(group);
  const draw = (circle) => {
    const { cluster, radius, x, y } = circle;
    const size = Math.max(10.5, Math.min(16, radius / 4.6));
    const name = `${cluster.label}: ${counted(cluster.size, "page")}`;
    return svg(
      "a",
      {
        href: place("clusters", { cluster: cluster.id }), "aria-label": name, "aria-current": cluster === chosen,
        "font-size": size, "--hue": hue(groupOf(cluster)), class: cluster.children.length ? "split" : "",
      },
      svg("title", {}, name),
      svg("circle", { cx: x, cy: y, r: radius }),
      ...circleLabel(circle, size),
    );
  };
  const map = drawnToWidth(html("div", { id: "map" }), (width) => {
    const height = shown.length > 12 ? 500 : 370;
    return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Map of the clusters" }, arrange(shown, width, height).map(draw));
  });
  const legend = html(
    "p",
    { class: "legend", id: "map-legend" },
    groups.map((group) => html("span", { class: "dot", "--hue": hue(group) }, isolated(group))),
    shown.some((cluster) => cluster.children.length) && html("span", { class: "dot split" }, "Has smaller clusters"),
    html("span", {}, "Area: pages. Similar clusters lie close."),
    shown.length < siblings.length && html("span", {}, `The ${MOST_CIRCLES} largest of ${number(siblings.length)}.`),
  );
  return [map, legend];
}

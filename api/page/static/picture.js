// A node's neighbourhood, drawn with one column for each layer. The same edges stand below it as links.

import { current, go, here, href, lens } from "./address.js";
import { notes } from "./answers.js";
import { el, lazily, shortened, visible, words } from "./dom.js";
import { LAYERS, layerOf } from "./layers.js";
import { reference, shortId } from "./references.js";
import { ask } from "./service.js";
import { doubt } from "./stories.js";

const LIBRARY = "./vendor/cytoscape-3.35.1/cytoscape.esm.min.mjs";
const NEAR = { hops: 2, max_nodes: 18, fan_out: 5 };
const WIDE = { hops: 3, max_nodes: 60, fan_out: 15 };
const STOPS = {
  hops: "more lies further out",
  max_nodes: "there are more",
  fan_out: "some have more links",
  time: "time ran out",
};
// How the code column is divided, from the top. Each is a caption, a type of edge, and the end that is not the start.
const GROUPS = [
  ["Called by", "CALLS", "source"],
  ["Used by", "USES", "source"],
  ["This"],
  ["Calls", "CALLS", "target"],
  ["Uses", "USES", "target"],
];
const [ROW, CAPTION_ROW, NODE_HEIGHT, GUTTER, MARGIN] = [50, 20, 38, 52, 10];

export function neighbourhood(id, signal) {
  const isWide = Boolean(current().fields.wide);
  const drawing = lazily(async () => {
    const asked = ask("traverse", { ...lens(), id, ...(isWide ? WIDE : NEAR) }, signal);
    const [walk, { default: cytoscape }] = await Promise.all([asked, import(LIBRARY)]);
    const toggle =
      (isWide || walk.stopped_by) &&
      el("a", { href: here({ wide: !isWide && "1" }) }, isWide ? "Show less" : "Show more");
    const extent = `${walk.nodes.length} ${walk.nodes.length === 1 ? "node" : "nodes"}; ${STOPS[walk.stopped_by] ?? "that is all"}. `;
    return el(
      "div.statement",
      picture(cytoscape, walk, signal),
      el("p.muted", extent, "Dashed is possible, stale or gone. ", toggle),
      notes(walk.notes),
      asList(walk),
    );
  });
  return el("section", { "aria-label": "Neighbourhood" }, el("h2", "Neighbourhood"), drawing);
}

function picture(cytoscape, walk, signal) {
  const inLayer = (layer) => walk.nodes.filter((node) => layerOf(node) === layer);
  const columns = LAYERS.map((layer) => ({ layer, nodes: inLayer(layer) }))
    .filter(({ nodes }) => nodes.length)
    .map((each) => ({ ...each, rows: each.layer === "code" ? grouped(each.nodes, walk) : centred(each.nodes) }));
  const summary = columns.map(({ layer, nodes }) => `${nodes.length} ${layer}`).join(", ");
  const canvas = el("div.canvas", { role: "img", "aria-label": `Nodes by layer: ${summary}` });
  const legend = el(
    "div.legend",
    columns.map(({ layer }) => el("span", el(`span.chip.kind.${layer}`, layer))),
  );
  const sheet = el("div", legend, canvas);
  canvas.style.height = `${Math.max(...columns.map(({ rows }) => heightOf(rows))) + 2 * MARGIN}px`;
  sheet.style.minWidth = `${columns.length * 150}px`;
  let graph = null;
  function draw() {
    graph?.destroy();
    graph = canvas.clientWidth ? drawn(cytoscape, canvas, columns, walk) : null;
  }
  // It fires once the picture is in the page, and has a width.
  const sizes = new ResizeObserver(draw);
  sizes.observe(canvas);
  addEventListener("themechange", draw, { signal });
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    graph?.destroy();
  });
  return el("div.picture", sheet);
}

function drawn(cytoscape, canvas, columns, walk) {
  const pitch = canvas.clientWidth / columns.length;
  const width = Math.min(pitch - GUTTER, 220);
  const box = (node, layer) => ({
    data: { id: node.id, label: fitted(nameOf(node), width), hint: `${words(node.kind)}: ${nameOf(node)}` },
    classes: [
      layer,
      node.hops === 0 ? "start" : "",
      !node.present || (node.status ?? "active") !== "active" ? "doubtful" : "",
    ],
  });
  const nodes = columns.flatMap(({ layer, rows }, column) =>
    rows.map((row, place) => ({
      ...(row.caption ? { data: { id: row.caption, label: row.caption }, classes: ["caption"] } : box(row, layer)),
      position: {
        x: (column + 0.5) * pitch,
        y: (canvas.clientHeight - heightOf(rows) + heightOf([row])) / 2 + heightOf(rows.slice(0, place)),
      },
    })),
  );
  const places = new Map(nodes.map(({ data, position }) => [data.id, position]));
  const edges = walk.edges.map(({ id, source, target, type, confidence }) => ({
    data: {
      id,
      source,
      target,
      label: words(type).toLowerCase(),
      ...course(places.get(source), places.get(target), width, pitch),
    },
    classes: [confidence === "certain" ? "" : "doubtful", source === target ? "" : "routed"],
  }));
  const graph = cytoscape({
    container: canvas,
    elements: { nodes, edges },
    layout: { name: "preset", fit: false },
    style: styles(canvas, width),
    pixelRatio: Math.max(devicePixelRatio, 2),
    userZoomingEnabled: false,
    userPanningEnabled: false,
    boxSelectionEnabled: false,
    autoungrabify: true,
    autounselectify: true,
  });
  graph.$(".start").connectedEdges().addClass("near");
  graph.on("tap", "node", ({ target }) => go(href("node", { id: target.id() })));
  graph.on("mouseover mouseout", "node", ({ target, type }) => {
    const isOver = type === "mouseover";
    graph.elements().difference(target.closedNeighborhood()).toggleClass("dimmed", isOver);
    target.connectedEdges().toggleClass("named", isOver);
    canvas.classList.toggle("pointing", isOver);
    canvas.title = isOver ? target.data("hint") : "";
  });
  return graph;
}

/** Callers and users stand above the start, and what it calls and uses below, each under a caption. */
function grouped(nodes, walk) {
  const start = walk.nodes[0].id;
  const joins = (edge, id, end) => edge[end] === id && edge[end === "source" ? "target" : "source"] === start;
  const captionOf = ({ id }) =>
    id === start
      ? "This"
      : GROUPS.find(([, type, end]) => walk.edges.some((x) => x.type === type && joins(x, id, end)))?.[0];
  const groups = Object.groupBy(nodes, (node) => captionOf(node) ?? "Others");
  if (Object.keys(groups).every((caption) => ["This", "Others"].includes(caption))) return centred(nodes);
  return [...GROUPS, ["Others"]].flatMap(([caption]) => (groups[caption] ? [{ caption }, ...groups[caption]] : []));
}

function heightOf(rows) {
  return rows.reduce((sum, row) => sum + (row.caption ? CAPTION_ROW : ROW), 0);
}

/** The nearest in the middle of their column. */
function centred(nodes) {
  return [...nodes.filter((_, place) => place % 2).reverse(), ...nodes.filter((_, place) => place % 2 === 0)];
}

/** An edge leaves and enters at the sides. Within a column it bows out, and past one it bends between two rows. */
function course(from, to, width, pitch) {
  const way = Math.sign(to.x - from.x);
  const side = (sign) => `${(sign * width) / 2}px 0px`;
  if (way) return { leaves: side(way), enters: side(-way), bend: Math.abs(to.x - from.x) > 1.5 * pitch ? ROW : 0 };
  const bow = Math.min(14 + Math.abs(to.y - from.y) / 8, GUTTER - 10);
  return { leaves: side(1), enters: side(1), bend: -Math.sign(to.y - from.y) * bow };
}

function styles(canvas, width) {
  const { color, backgroundColor, borderTopColor: line, fontFamily } = getComputedStyle(canvas);
  const text = { color, "font-family": fontFamily, "font-size": 11.5 };
  const rules = {
    node: {
      ...text,
      width,
      height: NODE_HEIGHT,
      shape: "round-rectangle",
      label: "data(label)",
      "text-valign": "center",
      "text-wrap": "wrap",
      "line-height": 1.2,
      "border-width": 1.5,
    },
    ...Object.fromEntries(
      LAYERS.flatMap((layer) => {
        const colour = getComputedStyle(canvas).getPropertyValue(`--${layer}`);
        return [
          [`node.${layer}`, { "background-color": tint(colour, backgroundColor, 0.14), "border-color": colour }],
          [`node.${layer}.start`, { "background-color": tint(colour, backgroundColor, 0.36), "border-width": 3 }],
        ];
      }),
    ),
    "node.caption": { height: 12, color: line, "background-opacity": 0, "border-width": 0, events: "no" },
    "node.doubtful": { "border-style": "dashed" },
    edge: {
      width: 1,
      "line-color": line,
      "target-arrow-color": line,
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.8,
      "curve-style": "bezier",
      opacity: 0.4,
    },
    "edge.routed": {
      "curve-style": "unbundled-bezier",
      "edge-distances": "endpoints",
      "source-endpoint": "data(leaves)",
      "target-endpoint": "data(enters)",
      "control-point-distances": "data(bend)",
      "control-point-weights": 0.5,
    },
    "edge.near": { width: 1.6, opacity: 1 },
    "edge.doubtful": { "line-style": "dashed" },
    "edge.named": {
      ...text,
      label: "data(label)",
      "font-size": 10,
      "text-background-color": backgroundColor,
      "text-background-opacity": 1,
      "text-background-padding": 2,
      opacity: 1,
      "z-compound-depth": "top",
    },
    ".dimmed": { opacity: 0.2 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** Opaque, so that no edge shows through a label. */
function tint(hex, background, share) {
  const behind = background.match(/\d+/g);
  return hex
    .match(/\w\w/g)
    .map((part, place) => Math.round(Number.parseInt(part, 16) * share + behind[place] * (1 - share)));
}

function nameOf(node) {
  return visible(node.name || shortId(node.id)).replace(/\s+/g, " ");
}

/** Two lines at most. Cytoscape breaks only at spaces, of which neither Chinese nor a long name has any. */
function fitted(name, width) {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.font = `11.5px ${getComputedStyle(document.body).fontFamily}`;
  function head(letters) {
    const over = letters.findIndex((_, end) => pen.measureText(letters.slice(0, end + 1).join("")).width > width - 18);
    return (over < 0 ? letters : letters.slice(0, over)).join("");
  }
  const whole = head([...name]);
  if (whole === name) return name;
  const first = whole.match(/^.{5,}[\s_./]/u)?.[0] ?? whole;
  const rest = name.slice(first.length);
  const second = head([...rest]);
  return `${first.trimEnd()}\n${second === rest ? rest : `${[...second].slice(0, -1).join("")}…`}`;
}

function asList(walk) {
  const names = new Map(walk.nodes.map((node) => [node.id, shortened(nameOf(node), 60)]));
  const end = (id) => reference(id, names.get(id));
  const entry = (edge) =>
    el(
      "li",
      end(edge.source),
      el("span.muted", ` ${words(edge.type).toLowerCase()} `),
      end(edge.target),
      " ",
      doubt(edge),
    );
  return (
    walk.edges.length && el("details", el("summary", "The picture as a list"), el("ul.edges", walk.edges.map(entry)))
  );
}

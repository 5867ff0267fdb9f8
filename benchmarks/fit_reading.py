"""Fits the model that reads HTML pages: `python benchmarks/fit_reading.py [CORPORA] --manuals /usr/share/doc`.

It writes focused/documents/classifier.npz. With `--folds N` it writes nothing, and prints the figures of N fits, each
measured on the sites that it was fitted without.
"""

import argparse
import gzip
import json
import lzma
import re
import tarfile
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from zlib import crc32

import numpy as np
from reading_examples import PageWriter
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from focused import documents
from focused.documents import registrable_domain
from focused.documents._bylines import site_names, title_of
from focused.documents._classifier import (
    LIST_FROM,
    NAME_BUCKETS,
    PAGE_TYPES,
    TEXT_BITS,
    Blocks,
    Classifier,
    block_inputs,
    content_of,
    name_buckets,
    text_buckets,
)
from focused.documents._elements import CODE, HEADING
from focused.documents._html import layout_of
from focused.documents._layout import Layout
from focused.documents._links import anchor_targets
from focused.documents._page import html_page
from focused.documents._page_features import page_features, page_words
from focused.documents._strings import one_line
from focused.documents._structured import microdata

SEED = 1
# From Debian's apache2-doc, python3.11-doc, postgresql-doc-15, git-doc and sqlite3-doc, with their content's element.
MANUALS = {
    "apache2-doc/manual/en": "#page-content",
    "python3.11/html": "div.body",
    "postgresql-doc-15/html": "body > div:not(.navheader, .navfooter)",
    "git-doc": "#content",
    "sqlite3": "body > :not(.nosearch)",
}
PAGES_OF_A_MANUAL, GENERATED_PAGES = 30, 2500
WEIGHTS = {"page-types": 1.0, "articles": 4.0, "bylines": 0.5, "manuals": 1.0, "generated": 0.16}
TEXT_SCALE = 0.5
"""Of a run of characters beside a name. A smaller input is regularised more."""
INNER_FOLDS, BLOCK_NOISE, TYPE_NOISE = 4, 1.45, 0.9
LINEAR_ROWS, NETWORK_ROWS, EPOCHS, MEMBERS = 130_000, 100_000, 10, 3


@dataclass(eq=False)
class Example:
    corpus: str
    site: str
    url: str
    type: str | None
    truth: object
    layout: Layout
    targets: list
    about: str
    description: str
    blocks: Blocks
    labels: np.ndarray
    """For each block, the share of it that is content, or NaN if that is not known."""

    def fold(self, count, salt=""):
        return crc32(f"{salt}{self.site}".encode()) % count

    def weights(self):
        """Each page weighs the same. A long block weighs more than a short one, but less than its length."""
        sizes, is_content = (self.blocks.sizes + 10) ** 0.75 * ~np.isnan(self.labels), self.labels > 0.5
        if self.corpus == "generated":
            # These pages are there for the short lines in and around the content, which would hardly count.
            is_near = np.convolve(np.pad(is_content, 3), np.ones(7), "valid") > 0
            sizes = sizes**0.3 * np.select([is_content, is_near], [1, 3], 0.5)
        elif self.type == "forum":  # Threads are few, and what is their content is clutter on other pages.
            return 1.5 * WEIGHTS[self.corpus] * sizes / max(sizes.sum(), 1)
        return WEIGHTS[self.corpus] * sizes / max(sizes.sum(), 1)


def words(text):
    return re.findall(r"\w+", text.casefold())


def shingles(tokens, length=4):
    return list(zip(*(tokens[start:] for start in range(length)), strict=False))


def labels_by_text(texts, truth):
    """A word is content if it is among four in a row that the true text has too."""
    tokens, true = [words(text) for text in texts], set(shingles(words(truth)))
    covered = np.zeros(sum(map(len, tokens)) + 1)
    for place, shingle in enumerate(shingles([word for block in tokens for word in block])):
        if shingle in true:
            covered[place : place + 4] = 1
    lengths = np.array(list(map(len, tokens)))
    ends, totals = np.cumsum(lengths), np.concatenate([[0], np.cumsum(covered)])
    labels = (totals[ends] - totals[ends - lengths]) / np.maximum(lengths, 1)
    near = np.convolve(np.pad(labels * np.minimum(lengths, 20), 3), [1, 2, 3, 0, 3, 2, 1], "valid")
    lines, whole, copies = {" ".join(words(line)) for line in truth.split("\n")}, f" {' '.join(words(truth))} ", {}
    for block, text in enumerate(map(" ".join, tokens)):
        if text and text in lines and near[block] > 10:
            labels[block] = 1
        copies.setdefault(" ".join(tokens[block][:8]), []).append(block)
    # Of more copies than the true text has, the first among other content count. A later one may be a quotation.
    for text, blocks in copies.items():
        if text and len(blocks) > 1 and labels[blocks].any():
            blocks.sort(key=lambda block: -min(near[block], 30) * (labels[block] > 0.5))
            labels[blocks[max(1, whole.count(f" {text} ")) :]] = 0
    return np.where(lengths > 0, labels, np.nan)


def labels_by_snippets(texts, truth):
    """Only the blocks with a snippet are known."""
    labels, letters = np.full(len(texts), np.nan), ["".join(words(text)) for text in texts]
    for side, label in (("without", 0), ("with", 1)):
        for snippet in ("".join(words(it)) for it in truth[side] or ()):
            found = [block for block, text in enumerate(letters) if snippet in text]
            if len(found) == 1 or not label:
                labels[found] = label
    return labels


def example(corpus, url, body, kind, truth, site=None):
    page = html_page(url, body, "text/html")
    if page is None or not (layout := layout_of(page)).texts:
        return None
    if corpus in ("manuals", "generated"):
        inside = {node.mem_id for match in page.tree.css(truth) for node in match.traverse()}
        inside -= {node.mem_id for match in page.tree.css("[data-clutter]") for node in match.traverse()}
        labels = np.array([layout.nodes[region].mem_id in inside for region in layout.regions], float)
    else:
        labels = (labels_by_snippets if corpus == "bylines" else labels_by_text)(layout.texts, truth)
    description = one_line(page.meta("description", "og:description"))
    blocks = Blocks(layout, title_of(page, layout, site_names(page))[1], description)
    about = page_words(page, page.items + microdata(page.tree, page.resolve))
    if corpus == "manuals" and blocks.link_share @ (blocks.sizes * labels) > 0.5 * blocks.sizes @ labels:
        kind = None  # A table of contents is as much a list as a part of its manual.
    layout.nodes, layout.parts = [], []
    # Some pages of one site have made-up addresses, and name their own only as the canonical one.
    own = page.link("canonical") or page.resolve(page.meta("og:url")) if ".example/" in url else url
    site = site or registrable_domain(documents.host_of(own or url))
    targets = anchor_targets(page, layout)
    return Example(corpus, site, url, kind, truth, layout, targets, about, description, blocks, labels)


def labelled_pages(corpora, manuals):
    truths = json.loads(lzma.decompress((corpora / "page-types/truth.json.xz").read_bytes()))
    for name, body in archived(corpora / "page-types", truths):
        yield "page-types", truths[name]["url"], body, truths[name]["type"], truths[name]["text"]
    for name, truth in sorted(json.loads((corpora / "articles/ground-truth.json").read_bytes()).items()):
        body = gzip.decompress((corpora / f"articles/html/{name}.html.gz").read_bytes())
        yield "articles", truth["url"], body, "article", truth["articleBody"]
    truths = json.loads((corpora / "bylines/truth.json").read_bytes())
    for name, body in archived(corpora / "bylines", truths):
        yield "bylines", truths[name]["url"], body, "article", truths[name]
    for name, selector in MANUALS.items():
        paths = sorted(path for path in (manuals / name).rglob("*.html") if path.is_file())
        if not paths:
            raise SystemExit(f"There is no manual in {manuals / name}. Install the packages that MANUALS names.")
        for path in paths[:: len(paths) // PAGES_OF_A_MANUAL]:
            url = f"http://manual.example/{path.relative_to(manuals / name)}"
            yield "manuals", url, path.read_bytes(), "documentation", selector, name


def archived(corpus, names):
    with tarfile.open(corpus / "pages.tar.xz") as pages:
        yield from ((entry.name, pages.extractfile(entry).read()) for entry in pages if entry.name in names)


def generated(examples):
    lines = (line for it in examples if it.corpus == "page-types" for line in it.truth.split("\n"))
    writer = PageWriter([line for line in lines if 80 < len(line) < 700 and line.endswith(".")], SEED)
    for number in range(GENERATED_PAGES):
        url, html, kind = writer.page()
        yield example("generated", url, html.encode(), kind, "[data-content]", str(number))


def name_rows(names):
    """A row for each name, as `Classifier` sums its words."""
    buckets = list(map(name_buckets, names))
    lengths = np.array(list(map(len, buckets)))
    values = np.repeat(np.maximum(lengths, 1) ** -0.5, lengths).astype(np.float32)
    columns = np.array([bucket for row in buckets for bucket in row], int)
    return sparse.csr_matrix((values, columns, np.r_[0, np.cumsum(lengths)]), (len(names), NAME_BUCKETS))


def text_rows(characters):
    buckets = text_buckets(characters)
    columns, starts = buckets[buckets > 0], np.r_[0, np.cumsum((buckets > 0).sum(axis=1))]
    return sparse.csr_matrix((np.full(len(columns), TEXT_SCALE), columns, starts), (len(buckets), 1 << TEXT_BITS))


def linear_rows(it, chosen):
    blocks, regions = it.blocks, name_rows([element.words for element in it.layout.elements])
    around = (blocks.region_starts <= chosen[:, None]) & (chosen[:, None] < blocks.region_ends)
    headings = blocks.headings[chosen]
    texts = text_rows(blocks.characters[chosen]), text_rows(blocks.characters[headings] * (headings >= 0)[:, None])
    inlines = name_rows([it.layout.inlines[block].words for block in chosen])
    parts = [sparse.csr_matrix(around, dtype=np.float32) @ regions, regions[blocks.regions[chosen]], inlines, *texts]
    return sparse.hstack(parts, "csr", np.float32)


def type_row(it):
    names = name_rows(list(dict.fromkeys(element.words for element in it.layout.elements)))
    return sparse.csr_matrix(names.sum(axis=0) / names.shape[0] ** 0.5) + name_rows([it.about])


def fit_linear(examples, rng):
    """The linear model of all examples, and for each inner fold that of the others."""
    scale, rows, labels, weights, folds = LINEAR_ROWS / sum(WEIGHTS[it.corpus] for it in examples), [], [], [], []
    for it in examples:
        counts = rng.poisson(scale * it.weights())
        if len(chosen := np.flatnonzero(counts)):
            rows.append(linear_rows(it, chosen))
            labels += list(it.labels[chosen] > 0.5)
            weights += list(counts[chosen])
            folds += [it.fold(INNER_FOLDS, "inner")] * len(chosen)
    rows, labels, weights, folds = sparse.vstack(rows, "csr"), np.array(labels), np.array(weights), np.array(folds)
    # The generated pages' names say nothing of real pages' types.
    typed = [it for it in examples if it.type and it.corpus != "generated"]
    type_rows = sparse.vstack(list(map(type_row, typed)), "csr")
    types = np.array([PAGE_TYPES.index(it.type) for it in typed])
    type_folds, used = np.array([it.fold(INNER_FOLDS, "inner") for it in typed]), np.unique(type_rows.indices)
    for fold in (None, *range(INNER_FOLDS)):
        kept, typed_kept = folds != fold, type_folds != fold
        blocks = LogisticRegression(C=0.06, max_iter=40).fit(rows[kept], labels[kept], weights[kept])
        pages = LogisticRegression(C=3, max_iter=40).fit(type_rows[typed_kept][:, used], types[typed_kept])
        names = np.zeros((NAME_BUCKETS, 3 + len(PAGE_TYPES)))
        names[:, :3], names[used, 3:] = blocks.coef_[0, : 3 * NAME_BUCKETS].reshape(3, -1).T, pages.coef_.T
        text = TEXT_SCALE * blocks.coef_[0, 3 * NAME_BUCKETS :].reshape(2, -1)
        yield {"names": names.astype(np.float16), "text": text.astype(np.float16), "bias": blocks.intercept_}


def fit_network(name, *arguments):
    """The mean of several networks, which errs less than any of them, written as one wider network."""
    first, second, third, *biases = zip(*(fit_member(*arguments) for _ in range(MEMBERS)), strict=True)
    matrices = np.hstack(first), block_diag(*second), np.vstack(third) / MEMBERS
    biases = np.concatenate(biases[0]), np.concatenate(biases[1]), np.mean(biases[2], axis=0)
    arrays = {f"{name}_weights_{layer}": np.ascontiguousarray(it.T, np.float32) for layer, it in enumerate(matrices)}
    return arrays | {f"{name}_biases_{layer}": it[:, None].astype(np.float32) for layer, it in enumerate(biases)}


def fit_member(features, labels, weights, rng, sizes, rows, decay, noise):
    """Rows are drawn by their weights. The inputs' scaling is folded into the first layer."""
    weights = weights / weights.sum()
    sample = features[rng.choice(len(labels), 20_000, p=weights)]
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    seed = rng.integers(1 << 30)
    network = MLPClassifier(sizes, alpha=decay, batch_size=256, learning_rate_init=0.002, random_state=seed)
    layers = []
    for _ in range(EPOCHS):
        drawn = rng.choice(len(labels), rows, p=weights)
        # Noise keeps the network from being sure of pages unlike any that it has seen.
        blur = noise * (rng.random((rows, len(mean)), np.float32) - 0.5)
        network.partial_fit((features[drawn] - mean) / spread + blur, labels[drawn], classes=np.unique(labels))
        layers.append([layer.copy() for layer in (*network.coefs_, *network.intercepts_)])
    # The mean of the later epochs' weights is steadier than the last.
    first, second, third, bias, *biases = (np.mean(each, axis=0) for each in zip(*layers[EPOCHS // 2 :], strict=True))
    return first / spread[:, None], second, third, bias - (mean / spread) @ first, *biases


def content(it, chances, type_scores):
    return content_of(it.blocks, chances, type_scores) if it.layout.has_template else it.layout.outside_navigation


def fit(examples):
    """The networks learn from linear scores of sites that those were fitted without, as they will meet them."""
    rng, examples = np.random.default_rng(SEED), [*examples, *generated(examples)]
    arrays, *inner = fit_linear(examples, rng)
    inner, fixed, scores, type_scores = list(map(Classifier, inner)), [], [], []
    for it in examples:
        model = inner[it.fold(INNER_FOLDS, "inner")]
        linear = model.linear_scores(it.layout, it.blocks)
        type_scores.append(model.type_scores(it.layout, it.about))
        fixed.append(block_inputs(it.blocks, linear, type_scores[-1]))
        scores.append(linear.sum(axis=0))
    labels = np.concatenate([it.labels > 0.5 for it in examples])
    weights = np.concatenate([it.weights() for it in examples])
    for name in ("first", "second"):
        inputs = [
            np.r_[own, it.blocks.context_features(guess)]
            for it, own, guess in zip(examples, fixed, scores, strict=True)
        ]
        features = np.concatenate([it.T for it in inputs])
        arrays |= fit_network(name, features, labels, weights, rng, (32, 16), NETWORK_ROWS, 0.1, BLOCK_NOISE)
        model = Classifier(arrays)
        scores = [model.network(name, it)[0] for it in inputs]
    rows, types, weights = [], [], []
    themes = [
        own for it, own in zip(examples, type_scores, strict=True) if it.type == "article" and it.corpus != "generated"
    ]
    for it, of_blocks, of_names in zip(examples, scores, type_scores, strict=True):
        if it.corpus == "generated" and it.type != "forum" and it.layout.has_template and rng.random() < 0.7:
            # A blog's lists have the same theme as its articles.
            of_names = themes[rng.integers(len(themes))]
        if it.type:
            chosen = content(it, 0.5 + 0.5 * np.tanh(of_blocks / 2), of_names)
            rows.append(np.r_[page_features(it.url, it.layout, it.targets, chosen, it.blocks.headline), of_names])
            types.append(PAGE_TYPES.index(it.type))
            weights.append(0.4 if it.corpus == "generated" else 1.0)
    rows, types, weights = map(np.array, (rows, types, weights))
    return arrays | fit_network("type", rows, types, weights, rng, (32, 16), 15_000, 0.5, TYPE_NOISE)


def measure_text(text, truth, kind, figures):
    ours, true = Counter(words(text)), Counter(words(truth))
    shared = (ours & true).total()
    for name in ("text", f"text, {kind}"):
        figures[f"page-types: {name}"].append(2 * shared / max(1, ours.total() + true.total()))
    figures["page-types: lack half of their text"].append(shared < true.total() / 2)


def measure(it, model, figures):
    """Adds the page's share to each figure. Those of the corpora are as their own tools define them."""
    type_scores = model.type_scores(it.layout, it.about)
    chosen = model.content(it.layout, it.blocks.headline, it.description, type_scores)[0]
    features = page_features(it.url, it.layout, it.targets, chosen, it.blocks.headline)
    (kind, chance), text = model.page_type(features, type_scores, len(it.targets)), it.layout.text_of(chosen)
    if it.corpus == "page-types":
        measure_text(text, it.truth, it.type, figures)
        figures["page-types: right type"].append(kind == it.type)
        if it.type in ("article", "forum", "documentation"):
            figures["page-types: documents taken for lists"].append(chance >= LIST_FROM)
        elif it.type in ("listing", "collection"):
            figures["page-types: lists taken for documents"].append(chance < LIST_FROM)
    elif it.corpus == "articles":
        ours, true = (Counter(shingles(re.findall(r"\w+", each))) for each in (text, it.truth))
        figures["articles: precision"].append((ours & true).total() / max(1, ours.total()))
        figures["articles: recall"].append((ours & true).total() / max(1, true.total()))
    elif it.corpus == "bylines":
        for side in ("with", "without"):
            found = ["".join(words(snippet)) in "".join(words(text)) for snippet in it.truth[side] or ()]
            figures[f"bylines: found of those to be {side}"] += found
    else:
        for name, flag in (("headings", HEADING), ("code", CODE)):
            wanted, kept = np.flatnonzero((it.blocks.flags & flag > 0) & (it.labels > 0)), {*chosen, it.blocks.headline}
            figures[f"manuals: {name}"] += [block in kept for block in wanted]


def print_figures(figures):
    means = {name: fmean(values) for name, values in figures.items() if values}
    precision, recall = means["articles: precision"], means["articles: recall"]
    means["articles: F1"] = 2 * precision * recall / (precision + recall)
    wanted, unwanted = (figures[f"bylines: found of those to be {side}"] for side in ("with", "without"))
    means["bylines: F1"] = 2 * sum(wanted) / (sum(wanted) + len(wanted) + sum(unwanted))
    print(*(f"{value:.3f} {name}" for name, value in sorted(means.items())), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="?", type=Path, default=Path("../shared/corpora"))
    parser.add_argument("--manuals", type=Path, default=Path("/usr/share/doc"), metavar="FOLDER")
    parser.add_argument("--folds", type=int, metavar="N")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    examples, figures = [], defaultdict(list)
    for corpus, url, body, kind, *truth in labelled_pages(arguments.corpora, arguments.manuals):
        if it := example(corpus, url, body, kind, *truth):
            examples.append(it)
        elif corpus == "page-types":
            measure_text("", truth[0], kind, figures)
    if not arguments.folds:
        np.savez_compressed(Path(documents.__file__).with_name("classifier.npz"), **fit(examples))
        return
    for fold in range(arguments.folds):
        model = Classifier(fit([it for it in examples if it.fold(arguments.folds) != fold]))
        for it in examples:
            if it.fold(arguments.folds) == fold:
                measure(it, model, figures)
    print_figures(figures)


if __name__ == "__main__":
    main()

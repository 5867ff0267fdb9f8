"""An HTML page's title, main text, type and links."""

import re
from html import escape, unescape

from focused.documents._boilerplate import outline_of
from focused.documents._bylines import byline_of
from focused.documents._error_pages import is_error_page
from focused.documents._facets import is_faceted
from focused.documents._headline import headline, is_site_name
from focused.documents._hreflang import markup_hreflangs
from focused.documents._language import detect_language
from focused.documents._layout import Layout, lay_out
from focused.documents._links import Targets, anchor_targets, page_links, route_links, search_template
from focused.documents._model import Document, Link
from focused.documents._nesting import check_markup
from focused.documents._page import HtmlPage
from focused.documents._rights import markup_rights
from focused.documents._strings import without_tags
from focused.documents._structured import Item, microdata

_ARTICLE_CHARACTERS = 1000
_MOST_BLOCKS = 20_000
"""For the model, which takes 3 KB of memory for each."""
_LONGEST_SHELL_TEXT, _LONGEST_SHELL_FRAME = 200, 500
# Where frameworks leave a page's data for their scripts, and the empty elements that those scripts fill.
_HYDRATION = re.compile("__[A-Z_]{1,20}(?:DATA|STATE)__|__next_f|__NUXT|__remixContext|__sveltekit|ng-state")
_EMPTY_MOUNT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root):not(:has(p, a, li, h1))"


def layout_of(page: HtmlPage, *, with_sources: bool = False) -> Layout:
    """A JSON-LD `articleBody` counts as part of the page, if that shows much less and leaves the rest to a script."""
    body = page.tree.body or page.tree.css_first("frameset")
    if body is None:
        return Layout()
    layout, stated = lay_out(body, with_sources=with_sources), page.metadata.article_body()
    enough = 2 * len(layout.text_of(layout.outside_navigation())) if stated else 0
    if len(stated) > enough and len(without_tags(stated, len(stated))) > enough:
        is_markup = "</" in stated or "<br" in stated
        article = stated if is_markup else "<p>" + escape(unescape(stated)).replace("\n", "<p>")
        check_markup(page.html + article)
        body.inner_html = f"{body.inner_html}<article>{article}</article>"
        return lay_out(body, with_sources=with_sources)
    return layout


def structured_items(page: HtmlPage) -> list[Item]:
    return page.metadata.items + (microdata(page.tree, page.resolve) if "itemscope" in page.html else [])


def read_html(page: HtmlPage, *, whole: bool = False) -> Document:
    """With `whole`, as for an office document, all of its text is content."""
    metadata, layout = page.metadata, layout_of(page)
    targets, (title, title_block) = anchor_targets(page, layout), headline(metadata, page.url, layout)
    document = Document(
        url=page.url,
        title=title,
        published=metadata.published(page.url, page.html),
        author=metadata.author(),
        canonical=page.resolve(canonical) if (canonical := metadata.canonical()) else None,
        links=page_links(page, layout, targets),
        rights=markup_rights(page.tree, page.resolve),
        languages_of_links=markup_hreflangs(page.tree, page.resolve) if "hreflang" in page.html else {},
        faceted=is_faceted(page.url, [url for url, _ in targets]),
        robots=metadata.robots,
        description=metadata.description() or None,
        tags=metadata.tags(),
        structured=structured_items(page),
        routes=route_links(page, layout),
        search=search_template(page),
        opensearch=page.resolve(described) if (described := metadata.link("search")) else None,
    )
    content = list(range(len(layout.texts)))
    if content and not whole:
        content = _classify(document, page, layout, targets, title_block)
    text = layout.text_of(content)
    document.text = text or metadata.description()
    sample = text if len(text) > _ARTICLE_CHARACTERS else f"{title}\n{text}"
    document.language = detect_language(sample, metadata.language())
    document.error_page = is_error_page(metadata.title(), title, text)
    document.empty_shell = _is_empty_shell(page, layout, document.links)
    has_author = document.author is not None and not is_site_name(document.author, metadata, page.url)
    document.byline = byline_of(layout, title_block, content, has_author)
    document.apply_robots_tags("focused")
    return document


def _classify(document: Document, page: HtmlPage, layout: Layout, targets: Targets, title: int | None) -> list[int]:
    """Sets the document's type and outline, and returns the blocks of its content."""
    # Commands that read no page should not wait for NumPy.
    from focused.documents._classifier import LIST_FROM, content_of, fitted_classifier
    from focused.documents._features import Blocks
    from focused.documents._page_features import is_tag_page, page_features, page_words

    classifier = fitted_classifier()
    type_scores = classifier.type_scores(layout, page_words(page, document.structured))
    if layout.has_template() and len(layout.texts) <= _MOST_BLOCKS:
        blocks = Blocks(layout, title, document.description or "")
        likelihoods = classifier.chances(layout, blocks, type_scores)
        content = content_of(blocks, likelihoods)
        chances = likelihoods[content].tolist()
    else:
        content = layout.outside_navigation() or list(range(len(layout.texts)))
        chances = [1.0] * len(content)
    features = page_features(page.url, layout, targets, content, title)
    is_list = is_tag_page(page.url, layout, targets)
    document.page_type, document.list_chance = classifier.page_type(features, type_scores, is_list)
    document.listing, document.outline = document.list_chance >= LIST_FROM, outline_of(layout, content, chances)
    return content


def _is_empty_shell(page: HtmlPage, layout: Layout, links: list[Link]) -> bool:
    if (
        sum(map(len, layout.texts)) > 10 * _LONGEST_SHELL_TEXT
        or page.tree.css_first("script:not([type*='ld+json'])") is None
    ):
        return False
    text = layout.text_of(layout.outside_navigation())
    if len(text) < _LONGEST_SHELL_FRAME and page.tree.css_first(_EMPTY_MOUNT):
        return True
    if len(text) < _LONGEST_SHELL_TEXT and _holds_more_data(page, text):
        return True
    if any(link.kind in ("refresh", "frame", "page") and link.place != "navigation" for link in links):
        return False
    return len(text) < 50 or (
        len(text) < _LONGEST_SHELL_TEXT and ("javascript" in text.lower() or "loading" in text.lower())
    )


def _holds_more_data(page: HtmlPage, text: str) -> bool:
    scripts = (script.html or "" for script in page.tree.css("script"))
    return sum(len(script) for script in scripts if _HYDRATION.search(script, 0, 200)) > 3 * len(text) + 300

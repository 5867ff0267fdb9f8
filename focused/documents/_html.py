"""An HTML page's title, main text, type and links."""

import re
from html import escape, unescape

from focused.documents._boilerplate import outline_of
from focused.documents._bylines import byline_of, letters, site_names, stated_date, title_of
from focused.documents._language import detect_language
from focused.documents._layout import Layout
from focused.documents._links import anchor_targets, hreflangs, page_links, route_links, search_template
from focused.documents._model import Document
from focused.documents._nesting import check_markup
from focused.documents._page import HtmlPage
from focused.documents._page_features import is_faceted, page_features, page_words
from focused.documents._rights import markup_rights
from focused.documents._strings import one_line, without_tags
from focused.documents._structured import listed, microdata
from focused.documents._walls import is_empty_shell, is_error_page

_ARTICLE_CHARACTERS = 1000


def layout_of(page: HtmlPage, with_sources: bool = False) -> Layout:
    """A JSON-LD `articleBody` counts as part of the page, if that shows much less and leaves the rest to a script."""
    body = page.tree.body or page.tree.css_first("frameset") or page.tree.create_node("body")
    layout, stated = Layout(body, with_sources), ""
    for thing in page.things:
        is_article = re.search("Article|Posting|Report", str(thing.get("@type")))
        parts = listed(thing.get("articleBody") or (is_article and thing.get("text")))
        stated = max(stated, "\n".join(part for part in parts if isinstance(part, str)), key=len)
    enough = 2 * len(layout.text_of(layout.outside_navigation)) if stated else 0
    if len(stated) <= enough or len(without_tags(stated, len(stated))) <= enough:
        return layout
    article = stated if "</" in stated or "<br" in stated else "<p>" + escape(unescape(stated)).replace("\n", "<p>")
    check_markup(page.html + article)
    added = page.tree.create_node("article")
    added.inner_html = article
    body.insert_child(added)
    return Layout(body, with_sources)


def read_html(page: HtmlPage, whole: bool = False) -> Document:
    """With `whole`, as for an office document, all of its text is content."""
    layout, sites = layout_of(page), site_names(page)
    targets, (title, title_block) = anchor_targets(page, layout), title_of(page, layout, sites)
    document = Document(
        url=page.url,
        title=title,
        author=page.author(),
        canonical=page.link("canonical"),
        links=page_links(page, layout, targets),
        rights=markup_rights(page),
        languages_of_links=hreflangs([it.attributes for it in page.tree.css("[hreflang]")], page.resolve),
        faceted=is_faceted(page.url, targets),
        robots=page.robots,
        description=one_line(page.meta("description", "og:description"), 1000) or None,
        tags=page.tags(),
        structured=page.items + microdata(page.tree, page.resolve),
        routes=list(route_links(page, layout)),
        search=search_template(page),
        opensearch=page.link("search"),
    )
    content = list(range(len(layout.texts)))
    if content and not whole:
        from focused.documents._classifier import LIST_FROM, fitted_classifier  # It loads NumPy, which takes a while.

        classifier = fitted_classifier()
        type_scores = classifier.type_scores(layout, page_words(page, document.structured))
        content, chances = classifier.content(layout, title_block, document.description or "", type_scores)
        features = page_features(page.url, layout, targets, content, title_block)
        document.page_type, document.list_chance = classifier.page_type(features, type_scores, len(targets))
        document.listing, document.outline = document.list_chance >= LIST_FROM, outline_of(layout, content, chances)
    text = layout.text_of(content)
    declared = page.attributes.get("lang") or page.attributes.get("xml:lang")
    sample = text if len(text) > _ARTICLE_CHARACTERS else f"{title}\n{text}"
    document.language = detect_language(sample, declared or page.meta("content-language", "og:locale"))
    document.text, document.published = text or document.description or "", stated_date(page, layout, document.language)
    document.error_page = is_error_page(page.title, title, text)
    document.empty_shell = is_empty_shell(page, layout, document.links)
    has_author = document.author is not None and letters(document.author) not in sites
    document.byline = byline_of(layout, title_block, content, has_author)
    document.apply_robots_tags("focused")
    return document


def selected_text(page: HtmlPage, selector: str) -> str:
    """That of the blocks that have text in a matching element."""
    layout, selected = layout_of(page, with_sources=True), set[int]()
    for match in page.tree.css(selector):
        if match.mem_id not in selected:
            selected.update(node.mem_id for node in match.traverse(include_text=True))
    parts = {it for it, node in (layout.sources or {}).items() if node.mem_id in selected and layout.parts[it].strip()}
    return layout.text_of([block for block, span in enumerate(layout.spans) if not parts.isdisjoint(range(*span))])

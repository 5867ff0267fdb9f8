"""`languages` keeps other languages out, and stops fetching them."""

import random

import pytest

from focused.engine.crawl import Crawl
from focused.options import Options
from focused.store import Fate
from focused.topics import Topic
from tests.harness import answered, crawl, kept, page, prose, served

SENTENCES = {
    "fr": "Le violon est un instrument que les musiciens jouent avec un archet dans tous les orchestres du monde.",
    "de": "Die Geige ist ein Instrument, das von den Musikern in allen Orchestern mit einem Bogen gespielt wird.",
}


def written_in(language, name, **parts):
    if language == "en":
        return page(name, **parts)
    chance = random.Random(name)
    own = ["".join(chance.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(6)]
    text = " ".join(f"{SENTENCES[language]} violin {word} {word}." for word in own)
    return page(name, **parts).replace(prose(name), text).replace(' lang="en"', f' lang="{language}"')


def fetched(out, pages, languages=("en",)):
    """The paths that a crawl asks for, and those of the pages in a wanted language."""
    topic = Topic("music", keywords=("violin",), seeds=("http://a.test/",))
    options = Options(out, [topic], languages=list(languages), delay=0, obey_robots=False, strategy="breadth_first")
    running, asked = Crawl(options), []
    try:
        while (grant := running.lease(1)).leases or grant.wait == 0:
            for lease in grant.leases:
                asked.append(lease.address.url.removeprefix("http://a.test"))
                running.commit([answered(running, lease, pages[asked[-1]])])
        judged = [page.url for batch in running.store.pages.batches(Fate.JUDGED) for page in batch]
        return asked, {url.removeprefix("http://a.test") for url in judged}
    finally:
        running.close()


def site(languages_by_path):
    pages = {path: written_in(language, path) for path, language in languages_by_path.items()}
    return pages | {"/": page("home", links=list(pages))}


@pytest.mark.parametrize(
    ("pattern", "most"),
    [("/docs/fr/{}", 1), ("/{}.fr-CA.html", 1), ("/{}?lang=fr", 1), ("/francais/{}", 8)],
)
def test_what_a_site_s_paths_mean_is_learned(out, pattern, most):
    names = [f"{a}{b}" for a in ("viol", "harp", "drum") for b in "abcdefghij"]
    english = {path: "en" for name in names[:6] for path in (f"/docs/en/{name}", f"/it/{name}")}
    asked, judged = fetched(out, site({pattern.format(name): "fr" for name in names} | english))
    assert judged == {"/", *english}
    assert 0 < len(asked) - len(judged) <= most


def test_a_folder_that_mixes_languages_is_taken_up_again(out):
    names = [f"/posts/{a}{b}" for a in ("viol", "harp", "drum") for b in "abcdefghij"]
    assert fetched(out, site(dict.fromkeys(names[:5], "de") | dict.fromkeys(names[5:], "en")))[1] == {"/", *names[5:]}


def test_hreflang_saves_requests_and_the_languages_are_remembered(serve, out):
    def alternates(name):
        return "".join(f'<link rel="alternate" hreflang="{it}" href="/{name}-{it}">' for it in ("en", "de", "fr"))

    web = serve({"/": written_in("fr", "home", head=alternates("bow"))})
    for language in ("en", "de", "fr"):
        links = [f"/{name}-{it}" for name in ("bow", "string") for it in ("en", "de", "fr")]
        head = alternates("bow") + alternates("string")
        web.pages |= {
            path: written_in(language, path, head=head, links=links) for path in links if language in path[-2:]
        }
    english = {f"{web.address}/bow-en", f"{web.address}/string-en"}
    assert "1 in another language" in crawl(out, web.address, languages="en", pages=2).output
    assert web.log[1].headers["Accept-Language"].startswith("en,")
    crawl(out, web.address, pages=100)
    assert set(served(web.log)) == {"/", "/bow-en", "/string-en"}
    assert kept(out) == english

    web.log.clear()
    crawl(out, web.address, languages="fr")
    assert set(served(web.log)) - {"/"} == {"/bow-fr", "/string-fr"}
    assert f"{web.address}/" in kept(out) and not kept(out) & english

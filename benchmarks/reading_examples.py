"""Generated pages for benchmarks/fit_reading.py, of the kinds that the labelled corpora lack.

Those hold commercial sites of today, and hardly a blog's tag page, a hand-written index or a page without classes.
The text comes from the pages of the fit. Content has the attribute `data-content`, and clutter in it `data-clutter`.
"""

import random
from html import escape

OWN, OTHER = " data-content", " data-clutter"
NAMES = {
    "frame": "page wrap wrapper container site layout inner row main content body",
    "text": "post entry article story text content entry-content post-body prose body",
    "card": "post entry card item teaser summary post-preview archive-item excerpt",
    "post": "post message comment reply answer entry item comment-body",
    "aside": "sidebar widget related more recent promo newsletter share comments",
    "notice": "cookie-consent cookies banner modal notice gdpr overlay",
}
LIST_PATHS = "/ /tag/{0}/ /tags/{0} /categories/{0}/ /page/{1}/ /20{1}/ /archives/ /author/{0}/ /blog/ /{0}/ /{0}.html"
DOCUMENT_PATHS = "/ /{0} /{0}-{2}/ /{0}/{2}.html /20{1}/05/{0}-{2}/ /posts/{0}/ /{1} /{0}/{1} /view.php?t={1} /~{0}/"
NOTICES = (
    "We use cookies to improve your experience and to measure our audience. You can change your choice at any time.",
    "With your consent, we and our partners store and access information on your device and process personal data.",
    "Wir und unsere Partner verwenden Cookies und verarbeiten mit Ihrer Einwilligung personenbezogene Daten.",
    "Our partners use data to personalise ads. By clicking Accept you give your consent, as our privacy policy says.",
    "We and our 812 partners process your personal data, on the basis of consent or of a legitimate interest.",
    "Für Werbung und Analyse brauchen wir und unsere Partner Ihre Zustimmung. Die Einwilligung ist widerrufbar.",
    "Avec votre accord, nous et nos partenaires utilisons des cookies pour traiter des données personnelles.",
)
PROMOTIONS = ("Read more:", "READ MORE:", "Related:", "Read also:", "More:", "Lesen Sie auch:", "À lire aussi :")
APPEALS = {
    "newsletter newsletter newsletter-signup": (
        "Get our best stories in your inbox.",
        "Sign up for the newsletter, and hear from us every week.",
    ),
    "subscribe promo cta": ("Subscribe today to support our work.", "Become a member and read without limits."),
    "share share sharing social-share": ("Share this on Facebook or by email", "Share this story", "Tweet"),
    "advertisement ad": ("Story continues below this ad", "Advertisement"),
    "author-bio": ("She is a staff writer, and lives with her two cats. Follow her on Twitter.",),
}
CREDITS = ("Photo:", "Photograph:", "Photo by", "Photograph by", "Image credit:", "Foto:", "©")
SOURCES = ("See also", "References", "Sources", "Further reading", "Notes", "Topics", "Contents")
FILINGS = ("Filed under", "Posted in", "Tags:", "Tagged", "Category:", "Topics:")
SUGGESTIONS = ("Related articles", "Related posts", "Popular", "You may also like", "Read next", "Ähnliche Beiträge")


class PageWriter:
    def __init__(self, paragraphs, seed):
        self.random, self.paragraphs = random.Random(seed), paragraphs
        self.names, self.is_plain = {}, False

    def page(self):
        """Its address, markup and type."""
        pick, self.is_plain = self.random.choice, self.chance(0.35)
        # A site may call its elements anything.
        self.names = {role: pick(it.split()) if self.chance(0.7) else self.word() for role, it in NAMES.items()}
        documents = {
            self.article: 10,
            self.manual: 2,
            self.profile: 3,
            self.glossary: 1,
            self.event: 2,
            self.home_page: 3,
        }
        lists = {self.cards: 3, self.index: 3, self.posts: 2, self.calendar: 2}
        shares = documents | lists | {self.thread: 2}
        (write,) = self.random.choices(list(shares), list(shares.values()))
        kind = "article" if write in documents else "listing" if write in lists else "forum"
        paths = (
            LIST_PATHS if kind == "listing" or self.chance(0.5 if write == self.profile else 0.2) else DOCUMENT_PATHS
        )
        dated = "/{0}/2024-05-{1}"
        paths = {self.posts: LIST_PATHS.partition(" /blog/")[0], self.calendar: dated, self.event: dated}.get(
            write, paths
        )
        paths = (
            "/ /~{0}/ /~{0}/ /~{0}/{2}.html /{0}/{2}/ /{0}/{2}/{1}/ /{0}/{2}.html" if write == self.home_page else paths
        )
        self.path = pick(paths.split()).format(self.word(), self.number(10, 28), self.word())
        title = self.words(1, 3) if kind == "listing" else self.words(2, 9)
        heading = pick([f"<h1>{title}</h1>"] * 5 + [f"<h2>{title}</h2>", self.box("frame", title), ""])
        return (
            f"http://site.example{self.path}",
            f"<title>{title}</title><body>{self.frame(write(heading), kind)}",
            kind,
        )

    def frame(self, content, kind):
        menu = self.links(self.number(2, 12), 1, 2)
        top = self.random.choice(
            [f"<nav>{menu}</nav>", f"<header><nav>{menu}</nav></header>", "", f"<div>{menu}</div>"]
        )
        if self.chance(0.5):
            content = f"<main>{self.box('frame', content)}</main>"
        if not self.is_plain and self.chance(0.3):
            content += self.box("aside", f"<h3>{self.words(1, 2)}</h3>{self.links(6, 1, 7)}", "aside div")
        if not self.is_plain and kind == "article" and self.chance(0.25):
            end = self.number(50, 150)
            lines = self.random.sample(NOTICES, self.random.choice([1, 2, 5]))
            notice = self.many(1, 40, lambda: f"<p>{self.random.choice(lines)[:end].rpartition(' ')[0]}.</p>")
            story = f"<aside>{content}</aside>" if self.chance(0.4) else content
            notice = self.box("notice", notice) if self.chance(0.6) else f"<div>{notice}</div>"
            content = notice + story if self.chance(0.6) else story + notice
        return top + content + (f"<footer>{self.words(1, 12)}</footer>" if self.chance(0.7) else "")

    def article(self, heading):
        parts = [self.paragraph() for _ in range(self.random.choice([1, 1, 2, 3, 5, 8, 15]))]
        parts[0] = f"<p>{self.text(self.random.choice([600] if self.is_filed() else [0, 300, 300]))}</p>"
        for _ in range(self.random.choice([0, 0, 1, 2, 4, 8])):
            parts.insert(self.number(1, len(parts)), self.part())
        if self.chance(0.3):
            parts.append(f'<section id="{self.word()}">{self.many(2, 7, self.part)}</section>' * (not self.is_plain))
        for _ in range(0 if self.is_plain else self.number(0, 4)):
            parts.insert(self.random.choice([self.number(1, len(parts)), len(parts)]), self.suggestions())
        if not self.is_plain and self.chance(0.4):
            date = self.random.choice(["{}", "<p>{}</p>"]).format(f'<span class="post-date">{self.date()}</span>')
            heading += f'<div class="byline"{OTHER}>By {self.words(2, 2).title()}</div><div{OTHER}>{date}</div>'
        if not self.is_plain and self.chance(0.35):
            credit = f"{self.random.choice(CREDITS)} {self.words(1, 3)}"
            parts.insert(self.number(0, 1), f"<figure{OTHER}><img><figcaption>{credit}</figcaption></figure>")
        if not self.is_plain and self.chance(0.2):
            heading = f'<header>{heading}<p class="{self.word()}">{self.words(10, 30)}</p></header>'
        after = ""
        if self.chance(0.5):
            links = self.links(
                self.random.choice([1, 3, 10, 25, 100, 300]), *self.random.choice([(1, 1), (1, 3), (3, 8)])
            )
            if self.chance(0.5):
                parts.append(f"<h2>{self.words(1, 2)}</h2>" * self.chance(0.5) + links)
            else:
                after = links
        elif self.chance(0.3):
            after = self.box("aside", self.many(2, 8, self.card))
        elif not self.is_plain and self.chance(0.4):
            comments = self.many(1, 20, lambda: f'<li class="comment"><div>{self.date()}</div>{self.paragraph()}</li>')
            after = f'<div id="comments"><h3>Comments</h3><ol>{comments}</ol></div>'
        elif self.chance(0.3):
            parts.append(self.many(1, 30, lambda: f"<p>{self.word()} {self.link(1, 3)} {self.words(2, 6)}.</p>"))
        text = "".join(parts)
        if not self.is_plain and self.chance(0.3):
            filed = f'<div class="{self.word()}"{OTHER}>{self.random.choice(FILINGS)} {self.words(1, 3)}</div>'
            text = self.box("text", text) + self.many(0, 2, self.suggestions) + filed * self.chance(0.6)
        return self.box("text", heading + text, "article article div", OWN) + after

    def suggestions(self):
        tag, links = self.random.choice(["aside", "div"]), self.links(self.number(2, 5), 2, 9)
        if self.chance(0.4):
            names, texts = self.random.choice(list(APPEALS.items()))
            text = self.random.choice([*texts, self.words(1, 15)])
            text = f'<a href="/{self.word()}">{text}</a>' if self.chance(0.3) else f"<p>{text}</p>"
            return f'<div class="{self.random.choice(names.split())}"{OTHER}>{text}</div>'
        if self.chance(0.6):
            following = f"<p>{self.words(1, 8)}</p>" * self.chance(0.3)
            return f"<p{OTHER}>{self.random.choice(PROMOTIONS)} {self.link(3, 10)}</p>{following}"
        teasers, level = links if self.chance(0.6) else f"<p>{self.words(6, 16)}.</p>", self.number(2, 4)
        return f"<{tag}{OTHER}><h{level}>{self.random.choice(SUGGESTIONS)}</h{level}>{teasers}</{tag}>"

    def part(self):
        """What authors put between paragraphs. A section is often named after its subject."""
        subject, tag = f' class="{self.word()}"' * (not self.is_plain), self.random.choice(["div", "section"])
        note = self.random.choice(["note", "admonition", "callout", "warning", "footnote"])
        return self.random.choice(
            [
                lambda: f"<h2>{self.words(1, 6)}</h2>{self.paragraph()}",
                lambda: f"<{tag}{subject}><h2>{self.words(1, 4)}</h2>{self.many(1, 3, self.paragraph)}</{tag}>",
                lambda: self.many(2, 8, lambda: f"<div{subject}><div>{self.date()}</div>{self.paragraph()}</div>"),
                lambda: f"<ul>{self.many(2, 8, lambda: f'<li>{self.words(1, 8)}</li>')}</ul>",
                lambda: f"<table>{self.many(1, 6, lambda: f'<tr><td>{self.word()}<td>{self.number(1, 500)}')}</table>",
                lambda: f"<div{subject}><pre>{self.many(1, 60, self.code_line)}</pre></div>",
                lambda: f"<figure><img><figcaption>{self.words(1, 12)}</figcaption></figure>",
                lambda: f"<blockquote><p>{self.words(2, 20)}.</p><footer>{self.words(0, 3)}</footer></blockquote>",
                lambda: f'<aside class="{note}">{self.words(3, 30)}.</aside>' * (not self.is_plain),
                lambda: f"<div{subject}><p>{self.words(3, 12)}.</p></div>{self.paragraph()}",
                lambda: f"<p>{self.words(2, 10)}.</p>",
                lambda: self.many(2, 6, self.paragraph).replace("<p>", f"<p>{self.words(8, 12)} "),
                lambda: f"{self.fact_box()}{self.paragraph()}" * (not self.is_plain),
                lambda: f"<ol><li>{self.words(1, 5)}{self.part()}</li><li>{self.words(1, 5)}</li></ol>",
                lambda: f"<p>{self.link(2, 5)}</p>{self.paragraph()}",
            ]
        )()

    def fact_box(self):
        return f"<aside><h3>{self.words(1, 3)}</h3><p>{self.words(3, 20)}.</p></aside>"

    def manual(self, heading):
        """Its sections are alike in markup, and those at its ends may be a line or a few links."""
        name, level = f' class="{self.word()}"' * (not self.is_plain), self.number(2, 3)

        def section(title, text):
            return f"<div{name}><h{level}>{title}</h{level}>{text}</div>"

        def short():
            texts = self.links(self.number(1, 8), 1, 4), f"<p>{self.words(1, 5) * self.chance(0.5)} {self.link(1, 3)}"
            return section(
                self.random.choice([self.random.choice(SOURCES), self.words(1, 2)]), self.random.choice(texts)
            )

        long = self.many(1, 5, lambda: section(self.words(1, 4), self.paragraph() + self.many(0, 3, self.part)))
        return self.box("text", heading + self.many(0, 3, short) + long + self.many(1, 3, short), own=OWN)

    def profile(self, heading):
        """Of a person or a subject, often at the kind of address that a list has."""
        text = self.many(4, 8, self.paragraph) if self.chance(0.5) else f"<p>{self.text(self.number(400, 1800))}</p>"
        works = f"<h2>{self.words(1, 2)}</h2>{self.links(self.number(2, 12), 2, 7)}" * self.chance(0.4)
        after = self.links(self.random.choice([10, 50, 200]), 2, 8) * self.chance(0.3)
        return self.box("text", heading + text + works, "article div", OWN) + after

    def glossary(self, heading):
        term = self.link if self.chance(0.6) else self.words
        entries = self.many(4, 20, lambda: self.box("card", f"<h3>{term(1, 2)}</h3><p>{self.text(250)}</p>"))
        return self.box("text", heading + self.paragraph() + entries, "article", OWN)

    def home_page(self, heading):
        """Of a person or a course: short lines, and links with remarks."""
        sites = self.random.choice([[""], ["", "http://other.example"]])

        def item():
            remark = f" {self.words(1, 8)}" * self.chance(0.5)
            return f"<li>{self.link(1, 8, self.random.choice(sites))}{remark}</li>"

        def section():
            return (
                f"<h3>{self.words(1, 2)}</h3>" * self.chance(0.6)
                + f"<ul>{self.many(1, self.random.choice([4, 8, 8, 12]), item)}</ul>"
            )

        self.is_plain = self.is_plain or self.chance(0.7)
        lines = self.many(1, 8, lambda: f"{self.words(1, 7)} {self.link(1, 4) * self.chance(0.3)}<br>")
        lines += f"<p>{self.text(0)[:200]}</p>" * self.chance(0.4)
        return self.box("text", heading + lines + self.many(0, 4, section), "div", OWN)

    def thread(self, heading):
        tag, is_table = self.random.choice(["div", "h3", "h4"]), self.chance(0.25)
        subject = f'<h3><a href="{self.path}#p">Re: {self.words(2, 6)}</a></h3>' * self.chance(0.3)
        details = f'<dl class="{self.word()}"><dd>Posts: {self.number(1, 999)}</dl>' * self.chance(0.5)
        actions = f'<a href="/{self.word()}">{self.random.choice(["Reply", "Quote", "Share", "Report"])}</a>'
        details, actions = ("", "") if self.is_plain else (details, actions * self.chance(0.5))

        def post():
            head = f"{subject}<{tag}>{self.link(1, 2)} {self.date() * (tag == 'div')}</{tag}>{details}"
            body = head + self.box("post", self.text(0) if is_table else self.many(1, 2, self.paragraph), "div", OWN)
            body += actions
            return f"<tr><td></td><td>{body}</td></tr>" if is_table else self.box("post", body, "div article")

        posts = self.many(3, 15, post)
        opening = self.box("text", self.text(0), "div", OWN) * self.chance(0.3)
        return heading + opening + (f"<table>{posts}</table>" if is_table else self.box("frame", posts))

    def card(self, own="", length=200, style=0):
        title, text, address = self.words(3, 9), f"<p>{self.text(0)[:length]}</p>", f"/{self.word()}/{self.word()}/"
        inner = (
            f'<h2><a href="{address}">{title}</a></h2>{text}',
            f'<h3><a href="{address}">{title}</a></h3><div>{self.date()}</div>{text}<a href="{address}">More</a>',
            f'<div>{self.date()}</div><div><a href="{address}">{title}</a></div>{text}',
            f'<a href="{address}"><h2>{title}</h2>{text}</a>',
            f'<h2>{title}</h2>{text}<div>{self.date()}</div><a href="{address}" aria-label="{title}"></a>',
        )
        return self.box("card", inner[style], "article article div", own)

    def cards(self, heading):
        length, style = self.random.choice([0, 100, 200, 400, 700]), self.number(0, 4)
        count = self.number(1, 3) if self.is_filed() and self.chance(0.5) else self.number(3, 12)
        return heading + self.many(count, count, lambda: self.card(OWN, length, style))

    def is_filed(self):
        """Under a tag or the like, a list may be short."""
        return any(word in self.path for word in ("/tag", "/categor", "/archives", "/author", "/page/"))

    def index(self, heading):
        intro, is_dated = f"<p>{self.text(0)[:150]}</p>" * self.chance(0.3), self.chance(0.5)
        count = self.number(1, 4) if self.is_filed() and self.chance(0.5) else self.number(8, 40)
        items = self.many(count, count, lambda: f"<li>{self.date() * is_dated} {self.link(3, 9)}")
        return self.box("frame", f"{heading}{intro}<ul>{items}</ul>", "div", OWN)

    def posts(self, heading):
        """A blog's front page or tag page that shows whole posts."""

        def post():
            text = self.many(1, 8, self.paragraph) if self.chance(0.6) else f"<p>{self.text(900)}</p>"
            return self.box("text", f"<h2>{self.link(2, 9)}</h2>{text}", "article div", OWN)

        return heading * self.chance(0.5) + self.many(
            *((1, 2) if self.is_filed() and self.chance(0.6) else (3, 10)), post
        )

    def calendar(self, heading):
        return f"{heading * self.chance(0.7)}<p{OWN}>{self.text(900)[: self.number(20, 900)]}</p>{self.other_days()}"

    def event(self, heading):
        return (
            self.box("text", f"{heading}<p>{self.text(1400)}</p>{self.many(0, 6, self.part)}", own=OWN)
            + self.other_days()
        )

    def other_days(self):
        return self.many(1, 3, lambda: f'<a href="{self.path[:-2]}0{self.number(1, 9)}">{self.words(1, 2)}</a> ')

    def box(self, role, inner, tags="div", own=""):
        tag = self.random.choice(tags.replace("aside ", "" if self.is_plain else "aside ").split())
        name = "" if self.is_plain else f' class="{self.names[role]}"'
        return f"<{tag}{name}{own}>{inner}</{tag}>"

    def code_line(self):
        return self.random.choice(["{} = {}()\n", "  {}: {}\n", "$ {} --{}\n"]).format(self.word(), self.word())

    def paragraph(self):
        return f"<p>{self.text(0)}{f' {self.link(1, 3)} {self.words(2, 9)}.' * self.chance(0.2)}</p>"

    def text(self, shortest):
        text = self.random.choice(self.paragraphs)
        return escape(text) if len(text) >= shortest else f"{escape(text)} {self.text(shortest - len(text))}"

    def links(self, count, fewest, most):
        return f"<ul>{self.many(count, count, lambda: f'<li>{self.link(fewest, most)}</li>')}</ul>"

    def link(self, fewest, most, site=""):
        return f'<a href="{site}/{self.word()}/{self.number(1, 9999)}">{self.words(fewest, most)}</a>'

    def words(self, fewest, most):
        return escape(" ".join(self.random.choice(self.paragraphs).split()[: self.number(fewest, most)]))

    def word(self):
        words = [word for word in self.random.choice(self.paragraphs).lower().split() if word.isalpha()]
        return max(self.random.choices(words or ["part"], k=3), key=len)

    def date(self):
        form = self.random.choice(["{0} May {1}", "March {0}, {1}", "{1}-04-{0}"])
        return form.format(self.number(10, 28), self.number(1900, 2025))

    def many(self, fewest, most, write):
        return "".join(write() for _ in range(self.number(fewest, most)))

    def number(self, lowest, highest):
        return self.random.randint(lowest, highest)

    def chance(self, share):
        return self.random.random() < share

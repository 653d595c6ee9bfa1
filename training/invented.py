"""Invent pages of the kinds that the data sets lack or label against our needs, from a real page's words.

The sets have almost no link indexes, changelogs or very short pages, and few shops outside English. Markup and class
names vary at random, so that only the general shape can be learned. `data-truth` says what is content.
"""

from dataclasses import dataclass
from html import escape
from random import Random

_NAMES = {
    "content": "content main-content body document post entry entry-content page article text markdown-body prose doc",
    "head": "header site-header masthead top topbar banner navbar head hd",
    "menu": "nav menu navigation navbar main-menu links tabs primary",
    "side": "sidebar side secondary widget-area rail left-column aside toc-sidebar col-right",
    "foot": "footer site-footer colophon bottom page-footer copyright legal foot credits ft end",
    "more": "related related-posts recommended popular trending more-stories hot-questions latest promo",
    "tools": "share social actions toolbar post-menu controls pager pagination breadcrumb feedback edit-page",
    "post": "post message reply answer comment topic-post entry item thread-item",
    "author": "author username user poster name user-info byline profile meta",
    "votes": "votes score rating vote-count points",
    "group": "section group block toc index wrapper release version entry item category",
    "note": "note warning tip admonition callout alert info",
    "notes": "footnotes endnotes references notes footnote-list",
    "byline": "byline meta post-meta dateline entry-meta info credits details",
    "embed": "twitter-tweet instagram-media embed social-embed bluesky-embed quote",
    "comments": "comments comment-list discussion reader-comments responses kommentare",
    "fact": "price amount value info summary detail row field meta buy-box",
    "card": "card item tile product result teaser entry cell",
}
_STATES = ["In stock", "Sold out", "Only 3 left", "Auf Lager", "En stock", "Disponible", "Ships in 2 days", "在庫あり"]
_ACTIONS = ["Add to cart", "Buy now", "In den Warenkorb", "Ajouter au panier", "Add to wishlist", "Compare", "Book now"]
_AD_LABELS = ["Advertisement", "- ADVERTISEMENT -", "Anzeige", "Werbung", "Publicité", "Publicidad", "Sponsored"]
_POLLS = ["Was this page helpful?", "Did you find this article useful?", "War dieser Artikel hilfreich?"]
_OTHERS = [
    "Related products", "You may also like", "Customers also bought", "Similar jobs", "More events", "Recently viewed",
    "Ähnliche Artikel", "Vous aimerez aussi", "Productos relacionados", "おすすめ商品",
]  # fmt: skip
_FACT = "0 1"  # about the subject, though outside the main text


@dataclass
class Material:
    title: str
    sentences: list[str]  # of the main content
    labels: list[str]  # of the links outside it
    small_print: list[str]  # the last lines of the page


class Writer:
    def __init__(self, material: Material, seed: int) -> None:
        self._material, self._random = material, Random(seed)
        self.kind = ""  # of the content last written
        self._index = self._details = self._side_facts = ""
        self._replies = self._random.choice(["Answers", "Replies", "Responses", "Antworten"])
        self._is_semantic = self._chance(0.55)
        self._is_named = self._chance(0.85)
        self._class_names = {job: self._random.choice(names.split()) for job, names in _NAMES.items()}

    def content(self, *, with_title: bool) -> str:
        writers = {
            "article": [self._article] * 3 + [self._news] * 3,
            "documentation": [self._article, self._changelog, self._questions, self._reference, self._record],
            "listing": [self._link_index] * 2,
            "forum": [self._thread] * 3 + [self._reply_tree],
            "product": [self._offer] * 3,
            "service": [self._business] * 2 + [self._record],
            "collection": [self._cards] * 2,
        }
        self.kind, write = self._random.choice([(kind, write) for kind, each in writers.items() for write in each])
        level = "h1" if self._chance(0.85) else "h2"
        title = f"<{level}>{escape(self._material.title)}</{level}>" if with_title else ""
        return title + write()

    def page(self) -> str:
        content = self.content(with_title=self._chance(0.92))
        content += self._maybe(0.07, self._poll) + self._maybe(0.2, self._tools) + self._maybe(0.15, self._more)
        content = self._box(self._random.choice(["main", "main", "article"]), "content", content, truth=1)
        content = self._box("main", "content", content) if self._chance(0.3) and "<main" not in content else content
        brand = self._link(self._label()) if self._chance(0.7) else self._label()
        head = self._box("header", "head", f"<div>{brand}</div>" + self._maybe(0.85, self._menu))
        # The sidebar of a table of contents often repeats it.
        side = self._index if self._index and self._chance(0.3) else self._some(1, 2, self._side_list)
        side = self._box("aside", "side", self._side_facts or side)
        small_print = escape(self._random.choice(self._material.small_print))
        if self._chance(0.3):
            small_print = f"© {self._random.randint(2005, 2035)} {self._phrase()}."
        foot = self._random.choice([small_print, f"<p>{small_print}</p>", f"{small_print} {self._link(self._label())}"])
        foot = self._maybe(0.5, self._menu) + (foot if self._chance(0.85) else self._label())
        foot = self._box("footer", "foot", self._details + foot)
        if self._chance(0.1):
            links = self._some(3, 9, lambda: self._link(self._label()) + "<br>")
            body = content[content.index(">") + 1 : content.rindex("<")]
            bottom = self._random.choice([small_print, self._link(self._phrase())])
            return (
                f"<table><tr><td colspan=2><b>{brand}</b></td></tr><tr><td>{links}</td>"
                f"<td data-truth=1>{body}</td></tr><tr><td colspan=2>{bottom}</td></tr></table>"
            )
        middle = [content, side if self._side_facts or self._chance(0.55) else ""]
        self._random.shuffle(middle)
        row = "".join(middle) + self._maybe(0.1, self._more)
        row = f"<div>{row}</div>" if self._chance(0.5) else row
        return (
            (head if self._chance(0.9) else "")
            + self._maybe(0.15, self._tools)
            + row
            + (foot if self._chance(0.9) else "")
        )

    # Kinds of content.

    def _article(self) -> str:
        pieces = [self._paragraph] * 7 + [self._heading, self._list, self._code] * 2
        pieces += [self._table, self._figure, self._callout, self._panel, self._quote]
        body = self._maybe(0.85, self._paragraph) + self._some(1, 8, lambda: self._random.choice(pieces)())
        return body + self._maybe(0.15, self._footnotes)

    def _news(self) -> str:
        pieces = [self._paragraph] * 8 + [self._linked_sentence, self._embedded_post, self._advertisement, self._more]
        pieces += [self._list, self._quote, self._linked_sentence]
        body = self._paragraph() + self._some(1, 9, lambda: self._random.choice(pieces)())
        body += self._maybe(0.5, lambda: f"<p>{self._sentence()}</p>")
        body = self._box("div", "content", body) if self._chance(0.7) else body
        return self._maybe(0.8, self._byline) + body + self._maybe(0.35, self._comments)

    def _offer(self) -> str:
        """A product, an event or a place."""
        facts = [self._price, self._rating, self._state, self._choices, self._date, self._hours, self._contact]
        lines = [self._fact(write) for write in self._random.sample([*facts, self._price], self._random.randint(1, 5))]
        lines.insert(self._random.randint(1, len(lines)), self._maybe(0.6, self._action))
        tag = self._random.choice(["div", "div", "aside", "form"])
        summary = self._box(tag, "fact", "".join(lines), _FACT) if self._chance(0.7) else "".join(lines)
        about = self._some(1, 8, self._random.choice([self._paragraph, self._list])) + self._maybe(0.3, self._table)
        return (summary + about if self._chance(0.65) else about + summary) + self._maybe(0.5, self._other_offers)

    def _business(self) -> str:
        if self._chance(0.3):
            return self._offer()
        lines = self._random.sample([self._contact] * 3 + [self._hours], self._random.randint(2, 4))
        details = "".join(self._fact(write) for write in lines)
        about = self._some(1, 6, lambda: self._maybe(0.6, self._heading) + self._some(1, 2, self._paragraph))
        if self._chance(0.5):
            self._details = details  # for the footer
            return about
        return about + self._box(self._random.choice(["aside", "div"]), "side", details, _FACT)

    def _record(self) -> str:
        """A package, a job, an event or a course, whose key facts stand in the sidebar."""
        values = {
            "Version|Latest release|Requires": self._version,
            "Price|Tickets|Salary|Fee|Preis|Tarif": self._price,
            "Date|Published|Closes|Starts|Termin": self._date,
            "Venue|Location|Organiser|Author|License|Ort|Lieu": self._phrase,
            "Repository|Homepage|Website|Download": lambda: self._link(f"{self._word().lower()}.org"),
            "Downloads|Places|Duration|Size|Pages": lambda: str(self._random.randint(2, 9000)),
        }
        pair = self._random.choice(["<dt>{}</dt><dd>{}</dd>", "<h3>{}</h3><div>{}</div>", "<div><b>{}:</b> {}</div>"])
        chosen = self._random.sample([*values.items()], self._random.randint(2, 5))
        facts = "".join(pair.format(self._random.choice(keys.split("|")), write()) for keys, write in chosen)
        self._side_facts = self._box("div", "fact", facts, _FACT)
        return self._some(1, 5, self._paragraph) + self._maybe(0.3, self._code) + self._maybe(0.3, self._other_offers)

    def _other_offers(self) -> str:
        heading = f"<h2>{self._random.choice(_OTHERS)}</h2>"
        return self._box("section", "more", heading + self._card_list(most=5), 0)

    def _cards(self) -> str:
        return self._maybe(0.5, self._paragraph) + self._card_list(most=12)

    def _card_list(self, most: int) -> str:
        facts = self._random.sample([self._price] * 3 + [self._rating, self._state, self._date, self._sentence], 3)
        facts, action = dict.fromkeys(facts[: self._random.randint(1, 3)]), self._maybe(0.4, self._action)
        tag, name = self._random.choice(["li", "div", "article"]), self._random.choice(["h2", "h3", "div"])

        def card() -> str:
            lines = "".join(f"<div>{write()}</div>" for write in facts)
            return self._box(tag, "card", f"<{name}>{self._link(self._phrase())}</{name}>{lines}{action}")

        box = "ul" if tag == "li" and self._is_semantic else "div"
        return f"<{box}>{self._some(2, most, card)}</{box}>"

    def _reply_tree(self) -> str:
        def reply(depth: int) -> str:
            text = self._random.choice([self._phrase() + ".", self._sentence()])
            author = self._box("div", "author", f"{self._link(self._word())} {self._maybe(0.6, self._date)}")
            below = self._some(0, 2, lambda: reply(depth + 1)) if depth < 3 else ""
            return self._box("div", "post", f"{author}<div><p>{text}</p></div><div>{below}</div>")

        question = f"<div>{self._maybe(0.7, self._paragraph)}<p>{self._sentence().rstrip('.')}?</p></div>"
        return question + self._box("div", "comments", self._some(1, 3, lambda: reply(0)))

    def _link_index(self) -> str:
        note, most, heading_chance = map(self._random.choice, ([0, 0, 1], [5, 12, 50], [0, 1, 1]))
        write = self._random.choice([self._phrase, self._phrase, self._word])

        def group() -> str:
            items = self._some(2, most, lambda: f"<li>{self._link(write())} {self._sentence() * note}</li>")
            self._index += f"<ul>{items}</ul>"
            if note and self._chance(0.5):
                items = self._some(
                    2, most, lambda: f"<div><div>{self._link(write())}</div><div>{self._sentence()}</div></div>"
                )
                return self._heading() + f"<div>{items}</div>"
            return self._maybe(heading_chance, self._heading) + f"<ul>{items}</ul>"

        return self._maybe(0.6, lambda: f"<p>{self._sentence()}</p>") + self._groups(1, 6, group)

    def _changelog(self) -> str:
        def change() -> str:
            reference = self._maybe(0.6, lambda: f" ({self._link(f'#{self._random.randrange(9999)}')})")
            return f"<li>{self._phrase()} {self._maybe(0.5, self._phrase)}{reference}</li>"

        def release() -> str:
            version = self._version()
            heading = f"<h2>{self._link(version) if self._chance(0.4) else version}</h2>"
            return f"{heading}{self._maybe(0.7, self._date)}<ul>{self._some(1, 5, change)}</ul>"

        return self._maybe(0.5, self._paragraph) + self._groups(2, 8, release)

    def _questions(self) -> str:
        return self._maybe(0.6, self._paragraph) + self._some(2, 7, self._panel)

    def _reference(self) -> str:
        def member() -> str:
            signature = f"<code>{self._link(self._word()) if self._chance(0.4) else ''} {self._call()}</code>"
            fields = self._some(0, 3, lambda: f"<dt>{self._word()}:</dt><dd>{self._phrase()}</dd>")
            about = f"<p>{self._sentence()}</p><dl>{fields}</dl>{self._maybe(0.2, self._code)}"
            return self._random.choice(
                [f"<dl><dt>{signature}</dt><dd>{about}</dd></dl>", f"<h3>{signature}</h3>{about}"]
            )

        opening = self._maybe(0.7, self._paragraph) + self._maybe(0.3, self._table)
        return opening + self._groups(1, 7, member) + self._maybe(0.4, self._see_also)

    def _see_also(self) -> str:
        links = self._some(1, 5, lambda: f"{self._link(self._word())}, ").rstrip(", ")
        return self._box("div", "group", f"<h2>{self._random.choice(['See Also', 'SEE ALSO'])}</h2><p>{links}</p>")

    def _thread(self) -> str:
        has_dates, has_tools, has_remarks, has_votes, signs_last = map(self._chance, (0.6, 0.5, 0.4, 0.35, 0.35))
        tag, long_share = self._random.choice(["div", "article"]), self._random.random()

        def remark() -> str:
            return f"<li class=comment><span>{self._sentence()}</span> {self._link(self._word())}</li>"

        def post(is_long: bool) -> str:
            author = self._box("div", "author", self._link(self._word()) + (self._date() if has_dates else ""))
            short = self._random.choice([self._phrase() + ".", self._sentence()])
            text = self._some(1, 4, self._paragraph) if is_long else f"<p>{short}</p>"
            text = self._box("div", "content", self._maybe(0.15, self._quote) + text + self._maybe(0.15, self._code))
            parts = [author, text, self._tools() if has_tools else ""]
            body = "".join([*parts[1:], author] if signs_last else parts)
            if has_votes:
                body = f"{self._box('div', 'votes', str(self._random.randrange(60)))}<div>{body}</div>"
            remarks = f"<div class=comments><ul>{self._some(0, 3, remark)}</ul></div>" if has_remarks else ""
            return self._box(tag, "post", body + remarks)

        replies = self._some(1, 7, lambda: post(self._chance(long_share)))
        if self._chance(0.5):
            heading = self._maybe(0.7, lambda: f"<h2>{self._random.randint(2, 9)} {self._replies}</h2>")
            replies = f'<div class="{self._replies.lower()}">{heading}{replies}</div>'
        return post(self._chance(0.8)) + replies

    # Pieces of content.

    def _paragraph(self) -> str:
        return f"<p>{self._some(1, 3, lambda: self._sentence() + ' ')}</p>"

    def _linked_sentence(self) -> str:
        words = self._sentence().split()[: self._random.randint(6, 20)]
        runs = (" ".join(words[at : at + 3]) for at in range(0, len(words), 3))
        return f"<p>{' '.join(self._link(run) if self._chance(0.7) else run for run in runs).rstrip('.')}.</p>"

    def _embedded_post(self) -> str:
        signature = f"— {self._word()} (@{self._word().lower()}) {self._link(self._date())}"
        return f'<blockquote class="{self._class_names["embed"]}"><p>{self._sentence()}</p>{signature}</blockquote>'

    def _byline(self) -> str:
        name = f"{self._word().capitalize()} {self._word().capitalize()}"
        name = self._random.choice(["By ", "von ", "Par ", ""]) + (self._link(name) if self._chance(0.6) else name)
        return self._box("div", "byline", name + self._maybe(0.8, self._date), _FACT)

    def _fact(self, write) -> str:
        text = self._maybe(0.4, lambda: f"<b>{self._word().capitalize()}:</b> ") + write()
        return self._box("div" if "<p>" in text or "<form>" in text or self._chance(0.5) else "p", "fact", text, _FACT)

    def _price(self) -> str:
        whole, cents = self._random.randint(2, 1500), self._random.choice(["00", "50", "99"])
        forms = ["${}.{}", "£{}", "{},{} €", "{}€", "CHF {}.{}", "{} kr", "{},{} zł", "{}0円", "{}0 ₽", "R$ {},{}"]
        form = self._random.choice(forms)
        return self._maybe(0.25, lambda: f"<s>{form.format(whole + 20, cents)}</s> ") + form.format(whole, cents)

    def _rating(self) -> str:
        form = self._random.choice(
            ["4.{} out of 5 ({} reviews)", "4,{}/5 ({})", "★★★★☆ 4.{} ({})", "3.{} · {} ratings"]
        )
        return form.format(self._random.randrange(10), self._random.randint(2, 900))

    def _state(self) -> str:
        return self._random.choice(_STATES)

    def _choices(self) -> str:
        write = self._random.choice([self._word, lambda: f"{self._word()} – {self._price()}"])
        options = self._some(2, 6, lambda: f"<option>{write()}</option>")
        choices = f"<label>{self._word()} <select name=variant>{options}</select></label>"
        button = f"<button>{self._random.choice(_ACTIONS)}</button>"
        return f"<form>{choices}{button}</form>" if self._chance(0.6) else choices

    def _hours(self) -> str:
        form = self._random.choice(["Mon–Fri {}:00–1{}:30", "{} am to {} pm", "Mo-Sa {}.00 - 1{}.00 Uhr"])
        return form.format(self._random.randint(6, 10), self._random.randint(3, 9))

    def _contact(self) -> str:
        forms = ["({0}) {1}-0{2}", "+49 {0} {1}{2}", "0{0} {1} {2}", "{0} {3}, 1{1}0 {3}", "info@{3}.org"]
        return self._random.choice(forms).format(*(self._random.randint(100, 999) for _ in range(3)), self._word())

    def _heading(self) -> str:
        return f"<h2>{self._phrase()}</h2>"

    def _list(self) -> str:
        tag, write = self._random.choice(["ul", "ol"]), self._random.choice([self._phrase, self._sentence])
        inner = self._random.choice(["span", "span", "p", "div"])

        def item() -> str:
            text = self._random.choice([write()] * 6 + [self._word(), self._link(self._phrase())])
            return f"<li><{inner}>{text}</{inner}></li>"

        return f"<{tag}>{self._some(2, 6, item)}</{tag}>"

    def _code(self) -> str:
        return f"<pre><code>{self._some(1, 6, lambda: f'{self._word()} = {self._call()};{chr(10)}')}</code></pre>"

    def _table(self) -> str:
        columns = self._random.randint(2, 4)

        def row(tag: str) -> str:
            cells = (
                self._random.choice([self._word(), self._phrase(), self._random.randrange(999)]) for _ in range(columns)
            )
            return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

        return f"<table>{row('th')}{self._some(1, 6, lambda: row('td'))}</table>"

    def _figure(self) -> str:
        number = self._maybe(
            0.5, lambda: f"{self._random.choice(['Figure', 'Fig.', 'Abb.'])} {self._random.randint(1, 9)}: "
        )
        return f"<figure><img src=a.png><figcaption>{number}{self._phrase()}</figcaption></figure>"

    def _callout(self) -> str:
        return self._box(
            self._random.choice(["aside", "div"]), "note", f"<p><b>{self._word()}</b></p>{self._paragraph()}"
        )

    def _quote(self) -> str:
        return f"<blockquote>{self._sentence()}</blockquote>"

    def _panel(self) -> str:
        body = self._paragraph() + self._maybe(0.2, self._code)
        return f"<details><summary>{self._phrase()}?</summary>{body}{self._maybe(0.15, self._panel)}</details>"

    def _footnotes(self) -> str:
        notes = self._some(1, 4, lambda: f"<li><p>{self._phrase()} {self._link(self._word())}</p></li>")
        return self._box(self._random.choice(["aside", "section", "div"]), "notes", f"<ol>{notes}</ol>")

    # What surrounds content.

    def _menu(self) -> str:
        if self._chance(0.3):
            gap = self._random.choice([" ", " | ", " · "])
            return self._box(
                "nav", "menu", gap.join(self._link(self._label()) for _ in range(self._random.randint(2, 7)))
            )
        return self._box("nav", "menu", f"<ul>{self._some(2, 8, lambda: f'<li>{self._link(self._label())}</li>')}</ul>")

    def _side_list(self) -> str:
        if self._is_named and self._chance(0.25):
            level = self._random.randint(2, 4)
            lines = self._some(1, self._random.choice([1, 1, 12]), lambda: f"<p>{self._some(1, 2, self._sentence)}</p>")
            return self._maybe(0.8, lambda: f"<h{level}>{self._label()}</h{level}>") + lines
        write = self._random.choice([self._label, self._phrase])
        items = self._some(2, 12, lambda: f"<li>{self._link(write())}</li>")
        return self._maybe(0.7, lambda: f"<h3>{self._label()}</h3>") + f"<ul>{items}</ul>"

    def _more(self) -> str:
        items = self._some(2, 5, lambda: f"<li>{self._link(f'{self._phrase()} {self._phrase()}')}</li>")
        name = self._class_names["more"]
        heading = name.replace("-", " ").capitalize()
        return f'<div class="{name}" data-truth=0><h3>{heading}</h3><ul>{items}</ul></div>'

    def _comments(self) -> str:
        def comment() -> str:
            author = self._box("div", "author", self._word() + self._date())
            return self._box("li", "post", author + self._paragraph() + self._link("Reply"))

        heading = self._random.choice(["Comments", "3 thoughts on this", "Kommentare", "Commentaires", "Comentarios"])
        return self._box("section", "comments", f"<h3>{heading}</h3><ol>{self._some(1, 6, comment)}</ol>", 0)

    def _advertisement(self) -> str:
        return f"<div data-truth=0>{self._random.choice(_AD_LABELS)}</div>"

    def _poll(self) -> str:
        return f"<div data-truth=0><p>{self._random.choice(_POLLS)}</p><button>Yes</button> <button>No</button></div>"

    def _action(self) -> str:
        return f"<div data-truth=0><button>{self._random.choice(_ACTIONS)}</button></div>"

    def _tools(self) -> str:
        links = self._some(1, 4, lambda: self._link(self._label()) + " ")
        return f'<div class="{self._class_names["tools"]}" data-truth=0>{links}</div>'

    # Words and markup.

    def _box(self, tag: str, job: str, inner: str, truth: int | str | None = None) -> str:
        tag = tag if self._is_semantic else "div"
        name = f' class="{self._class_names[job]}"' if self._is_named else ""
        return f"<{tag}{name}{'' if truth is None else f' data-truth={str(truth)!r}'}>{inner}</{tag}>"

    def _groups(self, least: int, most: int, write) -> str:
        wraps = self._chance(0.5)
        return self._some(least, most, lambda: self._box("section", "group", write()) if wraps else write())

    def _link(self, text: str) -> str:
        return f'<a href="{self._random.choice(["/", "", "../"])}{self._word().lower()}">{text}</a>'

    def _call(self) -> str:
        return f"{self._word()}({', '.join(self._word() for _ in range(self._random.randrange(3)))})"

    def _version(self) -> str:
        return ".".join(str(self._random.randrange(12)) for _ in range(3))

    def _date(self) -> str:
        year, month, day = self._random.randint(2005, 2030), self._random.randint(1, 12), self._random.randint(1, 28)
        tag = self._random.choice(["time", "p", "span"])
        return f" <{tag}>{self._random.choice([f'{year}-{month:02}-{day:02}', f'May {day}, {year}'])}</{tag}>"

    def _sentence(self) -> str:
        return escape(self._random.choice(self._material.sentences))

    def _phrase(self) -> str:
        words = self._sentence().split()
        start = self._random.randrange(max(len(words) - 4, 1))
        return " ".join(words[start : start + self._random.randint(2, 6)]).strip(".,").capitalize()

    def _word(self) -> str:
        return "".join(filter(str.isalnum, max(self._phrase().split() or ["x"], key=len))) or "x"

    def _label(self) -> str:
        return escape(self._random.choice(self._material.labels))

    def _some(self, least: int, most: int, write) -> str:
        return "".join(write() for _ in range(self._random.randint(least, most)))

    def _maybe(self, chance: float, write) -> str:
        return write() if self._chance(chance) else ""

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

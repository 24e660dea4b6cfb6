"""A page's forms and tables through Django's test client, as a browser would send and show them."""

import csv
import re
from html import unescape
from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.forms, self._fields, self._select = [], None, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("method") == "post":
            self.forms.append(fields := {})
            self._fields = fields
        elif self._fields is None:
            return
        elif tag == "select":
            self._select = given["name"]
        elif tag == "option" and ("selected" in given or self._select not in self._fields):
            self._fields[self._select] = [given.get("value", "")]
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            usual = "on" if given.get("type") == "checkbox" else ""
            self._fields.setdefault(given["name"], []).append(given.get("value", usual))

    def handle_endtag(self, tag):
        if tag == "form":
            self._fields = None


def form_on(page, holding):
    """The first form that has a field of this name, or is sent as this `do` or `kind`."""
    forms = _Forms(page.text).forms
    return next(f for f in forms if holding in f or [holding] in (f.get("do"), f.get("kind")))


def send(page, holding, **typed):
    """Sends that form as it was drawn, but for what is typed. Gives the page that follows."""
    return page.client.post(page.request["PATH_INFO"], form_on(page, holding) | typed, follow=True)


def agree(page):
    """Says yes to the page's question."""
    answer = next(form for form in _Forms(page.text).forms if any(form.get("confirmed", ())))
    return page.client.post(page.request["PATH_INFO"], answer, follow=True)


def words(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", getattr(markup, "text", markup))).split())


def rows(page):
    """A list's cells."""
    body = page.text.partition("<tbody>")[2]
    cells = (re.findall(r"<t[dh].*?</t[dh]>", row, re.DOTALL) for row in body.split("<tr>")[1:])
    return [[words(cell.replace("</div>", " ")) for cell in row] for row in cells]


def address_of(page, text):
    """Where the link with these words leads."""
    found = re.search(rf'href="([^"]*)"[^>]*>{re.escape(text)}<', page.text)
    address = unescape(found[1])
    return page.request["PATH_INFO"] + address if address[0] == "?" else address


def sheet(response):
    return list(csv.reader(response.getvalue().decode("utf-8-sig").splitlines()))

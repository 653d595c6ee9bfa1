"""Pages that are empty until their script has run."""

import pytest

on_the_browsers_loop = pytest.mark.asyncio(loop_scope="session")

TEXT = "High water at the harbour is at ten past noon."
ANYONE = {"Access-Control-Allow-Origin": "*"}

_HELPERS = """
const root = document.getElementById("root");
const show = (text) => { root.innerHTML = `<h1>Tides</h1><p>${text}</p>` };
const get = (url, options) => fetch(url, options).then((reply) => reply.text(), () => "unread");
const post = (url) => get(url, {method: "POST", body: "query"});
const add = (html) => document.body.append(document.createRange().createContextualFragment(html));
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
"""


def app(script, head=""):
    return (
        f'<!doctype html><html><head><title>App</title>{head}</head><body><div id="root"></div>'
        f"<script>{_HELPERS}(async () => {{ {script} }})()</script></body></html>"
    )


def paths(site):
    return [each.path for each in site.requests]

import json

import pytest

from webreach.extraction.convert import convert

OUTPUTS = [
    {"output_type": "stream", "text": ["10%\r100%\n", "```\n"]},
    {"output_type": "display_data", "data": {"image/png": "QUJD"}},
    {"output_type": "display_data", "data": {"text/html": "<b>Hi</b>"}},
    {"output_type": "error", "ename": "KeyError", "traceback": ["\x1b[31mKeyError\x1b[0m: 3"]},
]
CELLS = [
    {"cell_type": "markdown", "source": "# Tides\n![chart](data:image/png;base64,QUJD)"},
    {"cell_type": "code", "source": ["fit()\n", "plot()"], "outputs": OUTPUTS},
]
NOTEBOOK = json.dumps({"nbformat": 4, "metadata": {"kernelspec": {"language": "julia"}}, "cells": CELLS})


def test_a_notebook_gives_its_cells_and_marks_what_it_leaves_out():
    document = convert(NOTEBOOK)
    assert document.title == "Tides"
    assert document.markdown.split("\n\n") == [
        "# Tides\n![chart](data:…)",
        "```julia\nfit()\nplot()\n```",
        "````output\n100%\n```\n````",
        "[image output, left out]",
        "[rich output, left out]",
        "```output\nKeyError: 3\n```",
    ]


@pytest.mark.parametrize(
    ("text", "view"),
    [
        (NOTEBOOK, "raw"),
        (NOTEBOOK[:-9], "main"),
        (f'{{"content": {NOTEBOOK}}}', "main"),
        ('{"nbformat": 4, "cells": [{"cell_type": "code", "source": 3}]}', "main"),
    ],
)
def test_the_raw_view_and_other_json_are_unchanged(text, view):
    assert convert(text, view=view).markdown == text

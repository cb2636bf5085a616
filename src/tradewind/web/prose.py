"""Users' documents, code and values, as safe HTML. A library is imported when it is needed."""

import json
import re
from functools import cache, lru_cache
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from tradewind.api.replies import of_user

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST_VALUE = 20_000

_LONGEST_HIGHLIGHTED = 100_000  # about 0.3 s


def document(text: str) -> Markup:
    first, _, rest = text.partition("\n")  # as a docstring is indented
    return Markup(_markdown().render(f"{first.strip()}\n{dedent(rest)}"))


def with_commands(text: str) -> Markup:
    """Our own messages have them between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=16)
def python_lines(source: str) -> list[Markup]:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    html = str(escape(source))
    if len(source) <= _LONGEST_HIGHLIGHTED:
        html = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def value(given: Any) -> str:
    plain = of_user(given)
    text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
    if not isinstance(plain, str) and 80 < len(text) <= LONGEST_VALUE:
        text = json.dumps(plain, ensure_ascii=False, indent=2)
    more = len(text) - LONGEST_VALUE
    return text if more <= 0 else f"{text[:LONGEST_VALUE]}… and {more:,} more characters"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # HTML in a document stays text, and an image would call on another site.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")

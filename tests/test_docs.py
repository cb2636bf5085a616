import re
from pathlib import Path
from typing import get_args

import pytest

from tradewind.config import settings
from tradewind.config.setting import Setting
from tradewind.store.audit import Action

ROOT = Path(__file__).parents[1]


def test_the_table_of_settings_says_what_the_code_does():
    rows = re.findall(
        r"^\| `(\w+)` \| .* \| (.*) \|$", (ROOT / "docs/settings.md").read_text(), re.M
    )
    declared = [each for each in vars(settings).values() if isinstance(each, Setting)]
    assert sorted(rows) == sorted((each.key, each.help) for each in declared)


def test_the_table_of_audited_actions_is_whole():
    table = (ROOT / "docs/repairs.md").read_text().partition("| About | `action` |")[2]
    assert set(re.findall(r"`(\w+)`", table)) == set(get_args(Action))


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

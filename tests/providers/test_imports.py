from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from tradewind.sdk.exceptions import AirflowOptionalProviderFeatureException

PROVIDERS = """amazon apache.spark cncf.kubernetes common.sql databricks docker google http mysql
    postgres slack smtp snowflake ssh"""
FOLDERS = {"assets", "decorators", "hooks", "notifications", "operators", "sensors", "triggers"}
# These say that they need an extra which is too large to install here: Beam, or common.ai.
NEED_AN_EXTRA = {
    "google": [f"cloud.{kind}.dataflow" for kind in ("hooks", "operators", "sensors", "triggers")],
    "snowflake": ["hooks.cortex_model"],
}


def modules_of(provider):
    root = Path(find_spec(f"airflow.providers.{provider}").origin).parent
    files = (file.relative_to(root) for file in sorted(root.rglob("[!_]*.py")))
    return [".".join(file.with_suffix("").parts) for file in files if FOLDERS & set(file.parts)]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("provider", PROVIDERS.split())
def test_every_module_imports(provider):
    modules, wanting = modules_of(provider), []
    for module in modules:
        try:
            import_module(f"airflow.providers.{provider}.{module}")
        except AirflowOptionalProviderFeatureException:
            wanting.append(module)
    assert modules
    assert wanting == NEED_AN_EXTRA.get(provider, [])

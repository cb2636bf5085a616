"""A stored value names a class of ours by a public path, which no later release may drop."""

from pkgutil import resolve_name

import pytest

from tradewind.sdk.values import decode, decode_plainly, encode


@pytest.mark.parametrize(
    ("path", "argument", "stored_as"),
    [
        ("airflow.sdk.AssetAlias", "reports", "tradewind.AssetAlias"),
        ("airflow.triggers.base.TriggerEvent", 1, "tradewind.TriggerEvent"),
        ("airflow.sensors.base.PokeReturnValue", True, "tradewind.PokeReturnValue"),
        ("airflow.io.path.ObjectStoragePath", "file:///data", "airflow.sdk.ObjectStoragePath"),
        ("airflow.lineage.entities.File", "/data", "airflow.lineage.entities.File"),
    ],
)
def test_our_classes_are_stored_under_their_public_names(path, argument, stored_as):
    value = resolve_name(path)(argument)

    assert decode_plainly(encode(value))["__classname__"] == stored_as
    assert decode(encode(value)) == value

"""`ObjectStoragePath`, which needs the optional package universal-pathlib."""

from typing import Any

from tradewind.compat.stand_ins import stand_in

ObjectStoragePath: Any
try:
    from tradewind.compat.borrowed.object_storage import path

    ObjectStoragePath = path.ObjectStoragePath
except ImportError:
    ObjectStoragePath = stand_in(
        "ObjectStoragePath",
        "ObjectStoragePath is not available. Run `pip install 'universal-pathlib>=0.3.8'`.",
    )

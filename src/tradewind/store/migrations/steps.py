"""Changes to the schema that can be made twice.

MariaDB and MySQL commit each one as it is made, so an interrupted migration leaves some behind.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op


def create_table(name: str, *parts: sa.Column[Any] | sa.Index, **options: Any) -> None:
    connection = op.get_bind()
    if connection.dialect.name == "mysql":
        # Names that differ in case, accents or trailing spaces are different names.
        is_mariadb = getattr(connection.dialect, "is_mariadb", False)
        options |= {
            "mysql_engine": "InnoDB",
            "mysql_row_format": "DYNAMIC",
            "mysql_charset": "utf8mb4",
            "mysql_collate": "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin",
        }
    table = sa.Table(name, sa.MetaData(), *parts, **options)
    if sa.inspect(connection).has_table(name):
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    else:
        table.create(connection)

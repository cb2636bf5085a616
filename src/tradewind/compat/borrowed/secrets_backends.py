"""Sources of Variables and Connections, for code that asks one directly."""

from tradewind.sdk.connections import Connection
from tradewind.sdk.variables import from_environment, stored_text


class BaseSecretsBackend:
    @staticmethod
    def build_path(path_prefix: str, secret_id: str, sep: str = "/") -> str:
        return sep.join((path_prefix, secret_id))

    def get_conn_value(self, conn_id: str) -> str | None:
        """A URI or JSON."""
        return self.get_conn_uri(conn_id)

    def get_conn_uri(self, conn_id: str) -> str | None:
        """What a subclass for an older Airflow defines in place of `get_conn_value`."""
        raise NotImplementedError(f"{type(self).__name__} must define get_conn_value.")

    def deserialize_connection(self, conn_id: str, value: str) -> Connection:
        return Connection.from_text(value, conn_id)

    def get_connection(self, conn_id: str) -> Connection | None:
        value = self.get_conn_value(conn_id)
        return self.deserialize_connection(conn_id, value) if value else None

    def get_connections(self, conn_id: str) -> list[Connection]:
        found = self.get_connection(conn_id)
        return [found] if found else []

    def get_variable(self, key: str) -> str | None:
        raise NotImplementedError(f"{type(self).__name__} must define get_variable.")

    def get_config(self, key: str) -> str | None:
        return None


class EnvironmentVariablesBackend(BaseSecretsBackend):
    def get_conn_uri(self, conn_id: str) -> str | None:
        return from_environment("CONN", conn_id)

    def get_variable(self, key: str) -> str | None:
        return from_environment("VAR", key)


class MetastoreBackend(BaseSecretsBackend):
    def get_conn_uri(self, conn_id: str) -> None:
        """The database holds no Connections."""

    def get_variable(self, key: str) -> str | None:
        return stored_text(key)

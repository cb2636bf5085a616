# mypy: ignore-errors
# The package that this builds on is optional, so its types may be absent.
"""A path in any of fsspec's file systems, whose credentials come from a Connection."""

from functools import partial
from importlib import import_module
from typing import Any, Self
from urllib.parse import urlsplit

from lazy_object_proxy import Proxy
from upath import UPath
from upath.extensions import ProxyUPath

from tradewind.sdk import providers
from tradewind.sdk.exceptions import AirflowException

_NEED_NO_CREDENTIALS = ("", "file", "local", "memory")


class ObjectStoragePath(ProxyUPath):
    """The Connection is named by `conn_id`, or in the address: `s3://conn_id@bucket/key`."""

    __version__ = 1
    sep = root_marker = "/"

    def __init__(
        self, *args: Any, protocol: str | None = None, conn_id: str | None = None, **options: Any
    ) -> None:
        first, *rest = args or ("",)
        if isinstance(first, ObjectStoragePath):
            protocol, conn_id = protocol or first.protocol, conn_id or first.conn_id
            first, options = str(first.__wrapped__), first._own_options | options
        elif isinstance(first, str) and "@" in (address := urlsplit(first)).netloc:
            named = address.netloc.rpartition("@")[0]
            first, conn_id = first.replace(f"{named}@", "", 1), conn_id or named
        path = UPath(first, *rest, protocol=protocol, **options)
        if conn_id and path.protocol not in _NEED_NO_CREDENTIALS:
            path = UPath(first, *rest, protocol=protocol, conn_id=conn_id, **options)
        self.__wrapped__ = _connected(path)

    @classmethod
    def _from_upath(cls, upath: UPath, /) -> Self:
        return super()._from_upath(_connected(upath))

    @property
    def fs(self) -> Any:
        found = self.__wrapped__.fs
        return found.__wrapped__ if isinstance(found, Proxy) else found

    def __str__(self) -> str:
        text = str(self.__wrapped__)
        return text.replace("://", f"://{self.conn_id}@", 1) if self.conn_id else text

    def __reduce__(self) -> tuple[Any, ...]:
        return self.deserialize, (self.serialize(), self.__version__)

    @property
    def conn_id(self) -> str | None:
        return self.storage_options.get("conn_id")

    @property
    def _own_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.storage_options.items() if name != "conn_id"}

    @property
    def bucket(self) -> str:
        return urlsplit(str(self.__wrapped__)).netloc

    container = bucket

    @property
    def key(self) -> str:
        return self.path.removeprefix(self.bucket).lstrip("/")

    @property
    def namespace(self) -> str:
        return f"{self.protocol}://{self.bucket}" if self.bucket else self.protocol

    def samestore(self, other: object) -> bool:
        store = self.protocol, self.conn_id
        return isinstance(other, ObjectStoragePath) and store == (other.protocol, other.conn_id)

    def size(self) -> int:
        return self.fs.size(self.path)

    def checksum(self) -> int:
        return self.fs.checksum(self.path)

    def ukey(self) -> str:
        return self.fs.ukey(self.path)

    def sign(self, expiration: int = 100, **kwargs: Any) -> str:
        return self.fs.sign(self.path, expiration=expiration, **kwargs)

    def read_block(self, offset: int, length: int | None, delimiter: bytes | None = None) -> bytes:
        return self.fs.read_block(self.path, offset, length, delimiter)

    def copy(self, dst: "str | Self", recursive: bool = False, **kwargs: Any) -> Self:
        return self._from_upath(self.__wrapped__.copy(self._target(dst, recursive), **kwargs))

    def move(self, path: "str | Self", recursive: bool = False, **kwargs: Any) -> Self:
        return self._from_upath(self.__wrapped__.move(self._target(path, recursive), **kwargs))

    def _target(self, given: "str | Self", recursive: bool) -> UPath:
        target = type(self)(given).__wrapped__
        if not self.is_dir():
            return target / self.name if target.is_dir() else target
        if not recursive:
            raise IsADirectoryError(f"{self} is a folder. Give recursive=True.")
        return target

    def serialize(self) -> dict[str, Any]:
        return {"path": str(self.__wrapped__), "conn_id": self.conn_id, "kwargs": self._own_options}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Self:
        return cls(data["path"], conn_id=data["conn_id"], **data["kwargs"])


def _connected(path: UPath) -> UPath:
    """Have the provider open the store at its first use, so that an import needs no Connection."""
    options = dict(getattr(path, "storage_options", ()))
    if (conn_id := options.pop("conn_id", None)) and not hasattr(path, "_fs_cached"):
        path._fs_cached = Proxy(partial(_file_system, path.protocol, conn_id, options))
    return path


def _file_system(protocol: str, conn_id: str, options: dict[str, Any]) -> Any:
    for module in map(import_module, providers.declared("filesystems")):
        if protocol in module.schemes:
            return module.get_fs(conn_id, options)
    raise AirflowException(
        f"No installed provider opens {protocol}:// paths with a Connection such as {conn_id!r}. "
        "Install that store's provider, or leave the Connection out and pass fsspec's options."
    )

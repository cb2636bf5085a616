"""The installed providers, in the shape in which providers ask about each other."""

from typing import NamedTuple

from tradewind.sdk import providers
from tradewind.sdk.providers import Provider


class HookInfo(NamedTuple):
    hook_class_name: str
    package_name: str
    connection_type: str


class DialectInfo(NamedTuple):
    name: str
    dialect_class_name: str
    provider_name: str


class ProvidersManager:
    @property
    def providers(self) -> dict[str, Provider]:
        return {provider.package: provider for provider in providers.installed()}

    @property
    def hooks(self) -> dict[str, HookInfo]:
        """By the type of Connection."""
        found = (
            HookInfo(kind["hook-class-name"], package, kind["connection-type"])
            for package, provider in self.providers.items()
            for kind in provider.data.get("connection-types", ())
        )
        return {hook.connection_type: hook for hook in found}

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        found = (
            DialectInfo(kind["dialect-type"], kind["dialect-class-name"], package)
            for package, provider in self.providers.items()
            for kind in provider.data.get("dialects", ())
        )
        return {dialect.name: dialect for dialect in found}

    @property
    def filesystem_module_names(self) -> list[str]:
        return sorted(providers.declared("filesystems"))

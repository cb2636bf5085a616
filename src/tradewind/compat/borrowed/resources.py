"""What a task's `resources` is written with. The loader warns of that argument."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from tradewind.sdk.exceptions import AirflowException

MB = 1
GB = 1024 * MB
TB = 1024 * GB
PB = 1024 * TB
EB = 1024 * PB


@dataclass
class Resource:
    name: str
    units_str: str
    qty: float

    def __post_init__(self) -> None:
        if self.qty < 0:
            raise AirflowException(f"The amount of {self.name} is {self.qty}. Give 0 or more.")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Resources:
    def __init__(
        self, cpus: float = 1, ram: float = 512, disk: float = 512, gpus: float = 0
    ) -> None:
        self.cpus = Resource("CPU", "core(s)", cpus)
        self.ram = Resource("RAM", "MB", ram)
        self.disk = Resource("Disk", "MB", disk)
        self.gpus = Resource("GPU", "gpu(s)", gpus)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resources) and vars(self) == vars(other)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {name: resource.to_dict() for name, resource in vars(self).items()}

    @classmethod
    def from_dict(cls, resources_dict: dict[str, dict[str, Any]]) -> Self:
        return cls(**{name: resource["qty"] for name, resource in resources_dict.items()})

"""Join a Ray cluster, or start one that stays on this machine."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from ducklink.errors import DucklinkError, require_extra

_SECONDS_TO_CONNECT = 20
_SPARE_CPUS = 1
"""Ray counts CPUs as slots. Reading and writing get one more, or they would wait for the workers for ever."""
LOOPBACK_ONLY = {
    # Despite its name, on any system this keeps a cluster to the loopback interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def cluster(address: str | None, cores: int) -> Iterator[int]:
    """Yields how many workers there is room for. With no `address`, Ray must not have been imported yet."""
    require_extra("ray", "ray")
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address in ("", "local"):  # For these Ray would start a cluster that is open to the network.
        address = None
    if address is None:
        if "ray" in sys.modules:
            raise DucklinkError("Ray is imported already, and would listen on the network. Give an address.")
        os.environ.update(LOOPBACK_ONLY)
    import ray

    if address is None:
        _start_locally(cores + _SPARE_CPUS)
    else:
        _connect(address)
    try:
        yield max(1, int(ray.cluster_resources().get("CPU", 0)) - _SPARE_CPUS)
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    import ray

    try:
        # Ray itself would go on trying a wrong address for many minutes.
        if "://" not in address and (place := urlsplit(f"//{address}")).port:
            socket.create_connection((place.hostname, place.port), _SECONDS_TO_CONNECT).close()
        ray.init(address, logging_level=logging.WARNING)
    except (OSError, ValueError) as error:
        raise DucklinkError(
            f"No Ray cluster answers at {address!r} ({error}). Give its HOST:PORT, or leave --address out."
        ) from None


def _start_locally(cpus: int) -> None:
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, this server asks the cloud providers' metadata
    # addresses where it runs, and reports to Ray's makers. No setting leaves it out, and no job needs it.
    with patch.object(Node, "start_api_server"):
        ray.init("local", num_cpus=cpus, num_gpus=0, include_dashboard=False, logging_level=logging.WARNING)

"""Where work runs. Neither field changes a result."""

from __future__ import annotations

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from driftgraph.plugin import Frozen


class Resources(Frozen):
    """The fields that a run and a comparison share."""

    workers: int | None = Field(None, ge=1, le=1024, description="How many local processes. Default: one per core.")
    cluster: str | None = Field(
        None, description='The address of your own Dask scheduler, such as "tcp://HOST:8786", in place of local cores.'
    )

    @field_validator("cluster")
    @classmethod
    def _is_address(cls, address: str | None) -> str | None:
        """Dask would fill in a missing host or port with its own guess."""
        if address is not None:
            parts = urlsplit(address if "://" in address else f"tcp://{address}")
            if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
                raise ValueError(
                    "give the address that `dask scheduler` prints, as tcp://HOST:PORT or tls://HOST:PORT."
                )
        return address

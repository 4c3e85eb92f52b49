"""One connection, with the TLS and the credential that the config gives."""

import logging
import os
import re
from pathlib import Path

from temporalio.client import Client
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import PayloadLimitsConfig, RPCError, TLSConfig

from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config

TROUBLES = (RPCError, RuntimeError, TimeoutError)  # the SDK raises RuntimeError for a connection that fails
_TELLING = re.compile(r'(?:message: |error: |Custom\()"([^"]+)"|(InvalidCertificate\(\w+|AlertReceived\(\w+)')


class Connector:
    """Raises Invalid at once for a key or a file that is missing."""

    def __init__(self, config: Config) -> None:
        self.settings = settings = config.workers
        self.api_key = os.environ.get(settings.api_key_env, "").strip()
        if settings.api_key_env and not self.api_key:
            raise Invalid(f"{config.where('workers.apiKeyEnv')}: {settings.api_key_env} is not set")
        tls = TLSConfig(
            server_root_ca_cert=_pem(config, "workers.tls.caFile"),
            domain=settings.tls.server_name or None,
            client_cert=_pem(config, "workers.tls.certFile"),
            client_private_key=_pem(config, "workers.tls.keyFile"),
        )
        self.tls = tls if settings.has_credential or settings.tls.ca_file else None
        logging.getLogger("temporalio").setLevel(logging.CRITICAL)  # loop says each trouble once, in its own words
        self.runtime = Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)

    async def connect(self) -> Client:
        return await Client.connect(
            self.settings.temporal,
            namespace=self.settings.namespace,
            api_key=self.api_key or None,
            tls=self.tls or False,
            runtime=self.runtime,
            payload_limits=PayloadLimitsConfig(payloads_warn_size=0),
        )

    def explain(self, trouble: BaseException) -> str:
        """The SDK's own text is a dump of nested structures, of which the innermost says most."""
        found = [text or code.replace("(", ": ") for text, code in _TELLING.findall(str(trouble))]
        reason = found[-1] if found else str(trouble) or "it gives no answer"
        return f"Temporal at {self.settings.temporal} cannot be used: {reason[:300].rstrip('.')}"


def _pem(config: Config, setting: str) -> bytes | None:
    name = config.values[setting]
    if not name:
        return None
    try:
        content = Path(name).read_bytes()
    except OSError as error:
        raise Invalid(f"{config.where(setting)}: {name}: {error.strerror}") from None
    if b"-----BEGIN " not in content:
        raise Invalid(f"{config.where(setting)}: {name} is not in PEM format")
    return content

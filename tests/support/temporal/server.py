"""A real Temporal server on loopback, which keeps its data across a kill."""

import asyncio
import subprocess
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from temporalio.client import Client

from loop_machines.adapters.temporal.workflows import ERRAND, decode_slice
from tests.support.driver import free_port, listening, wait

PROGRAM = Path(__file__).parents[3] / ".tools/temporal/bin/temporal"


class TemporalServer:
    def __init__(self, folder):
        assert PROGRAM.exists(), "run these with `make test-outside`"
        self.folder, self.port, self.process = Path(folder), free_port(), None
        self.address = f"127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        argv = [PROGRAM, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(self.port)]
        argv += ["--db-filename", "temporal.db", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
        environment = {"HOME": str(self.folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(argv, cwd=self.folder, env=environment, stdout=log, stderr=log)
        wait(lambda: listening(self.port) or self.process.poll() is not None, "Temporal", 60)
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def contents(self):
        """What every errand carried, both ways, out of its archive."""
        for sent in asyncio.run(self._payloads()):
            part = decode_slice(sent) if sent else None
            if part and part.content and part.offset == 0 and part.end == part.size:
                with ZipFile(BytesIO(part.content)) as archive:
                    yield from map(archive.read, archive.namelist())
            else:
                yield sent

    async def _payloads(self):
        client, found = await Client.connect(self.address), []
        async for history in client.list_workflows(f"WorkflowType = '{ERRAND}'").map_histories():
            for event in history.events:
                found += event.workflow_execution_started_event_attributes.input.payloads
                found += event.workflow_execution_completed_event_attributes.result.payloads
        return [payload.data for payload in found]

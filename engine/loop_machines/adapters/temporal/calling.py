"""The daemon's side. The SDK's event loop has a thread of its own, and callers wait on theirs."""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy

from loop_machines.adapters.temporal import workflows
from loop_machines.adapters.temporal.connecting import TROUBLES, Connector
from loop_machines.adapters.temporal.workflows import RPC_TIMEOUT, SLICE_BYTES, Slice
from loop_machines.lifecycle.config import Config
from loop_machines.ports.workers import Beat, OutOfReach, Presence

_T = TypeVar("_T")
_WORKERS = f"WorkflowType = '{workflows.PRESENCE}' AND ExecutionStatus = 'Running'"
_LOOK_SECONDS = 5


class Temporal:
    def __init__(self, config: Config) -> None:
        self.connector, self.loop = Connector(config), asyncio.new_event_loop()
        self.client: Client | None = None
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def look(self, names: Iterable[str]) -> list[Beat]:
        deadline = time.monotonic() + _LOOK_SECONDS
        try:
            return self._wait(self._look(set(names)), lambda: time.monotonic() < deadline)
        except OutOfReach:
            self.client = None  # a connection that a partition cut stays silent for most of a minute
            raise

    def call(self, worker: Presence, subject: str, request: Path, answer: Path, goes_on: Callable[[], bool]) -> None:
        def exchange(sent: Slice) -> bytes:
            return self._wait(self._run_errand(worker, subject, sent), goes_on)

        name, size = uuid.uuid4().hex, request.stat().st_size
        with request.open("rb") as file:
            for offset in range(0, size, SLICE_BYTES):
                answered = exchange(Slice(name, offset, size, file.read(SLICE_BYTES)))
        with answer.open("wb") as written:
            part = workflows.decode_slice(answered)
            written.write(part.content)
            while part.end < part.size:
                part = workflows.decode_slice(exchange(Slice(part.file, part.end, part.size)))
                written.write(part.content)

    def _wait(self, work: Coroutine[Any, Any, _T], goes_on: Callable[[], bool]) -> _T:
        future = asyncio.run_coroutine_threadsafe(work, self.loop)
        try:
            while not wait([future], timeout=0.1).done:
                if not goes_on():
                    future.cancel()
                    raise TimeoutError
            return future.result()
        except TROUBLES as trouble:
            raise OutOfReach(self.connector.explain(trouble)) from None
        except WorkflowFailureError as failure:
            raise OutOfReach(f"its worker could not answer: {failure.cause.__cause__ or failure.cause}") from None

    async def _connected(self) -> Client:
        self.client = self.client or await self.connector.connect()
        return self.client

    async def _look(self, names: set[str]) -> list[Beat]:
        client = await self._connected()
        async for listed in client.list_workflows(_WORKERS, rpc_timeout=RPC_TIMEOUT):
            names.add(listed.id.removeprefix(workflows.PRESENCE_ID))
        beats = await asyncio.gather(*(workflows.last_beat(client, name) for name in names))
        return [beat for beat in beats if beat]

    async def _run_errand(self, worker: Presence, subject: str, sent: Slice) -> bytes:
        client, is_short = await self._connected(), 0 < len(sent.content) <= workflows.SHORT_BYTES
        handle: WorkflowHandle[Any, bytes] = await client.start_workflow(
            workflows.ERRAND,
            workflows.encode(sent),
            id=f"loop/{subject}",
            task_queue=workflows.queue_of(worker),
            id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
            task_timeout=workflows.TASK_TIMEOUT if is_short else workflows.SLICE_TIMEOUT,
        )
        try:
            return await handle.result()
        except asyncio.CancelledError:  # a worker that comes back must not begin it
            with suppress(*TROUBLES):
                own_run = client.get_workflow_handle(handle.id, run_id=handle.result_run_id)
                await own_run.terminate(rpc_timeout=RPC_TIMEOUT)
            raise

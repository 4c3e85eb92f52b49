"""The worker's side: it dials out, beats, and answers errands on threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import NoReturn

from temporalio import activity
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError, TerminatedError
from temporalio.worker import Worker

from loop_machines.adapters.temporal import workflows
from loop_machines.adapters.temporal.connecting import TROUBLES, Connector
from loop_machines.adapters.temporal.spool import Answerer, Spool
from loop_machines.adapters.temporal.workflows import BEAT_SECONDS
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.workers import Presence

_MOST_ERRANDS = 256  # the daemon keeps to the worker's slots; this leaves room for the short errands beside those
_HALF_A_BEAT = timedelta(seconds=BEAT_SECONDS / 2)


class Server:
    def __init__(
        self,
        config: Config,
        presence: Callable[[], Presence],
        answer: Answerer,
        spool: Path,
        on_trouble: Callable[[str], None],
    ) -> None:
        """`on_trouble` is given an empty text whenever the server can be used."""
        self.connector, self.spool = Connector(config), Spool(spool, answer)
        self.presence, self.on_trouble = presence, on_trouble
        self.queue = workflows.queue_of(presence())
        self.threads = ThreadPoolExecutor(_MOST_ERRANDS)

    def run(self) -> NoReturn:
        """Raises Failure if another worker has its name."""
        asyncio.new_event_loop().run_until_complete(self._serve())

    async def _serve(self) -> NoReturn:
        while True:
            try:
                client = await self.connector.connect()
                await self._refuse_namesake(client)
                async with self._worker(client):
                    await self._stay_present(client)
            except TROUBLES as trouble:
                self.on_trouble(self.connector.explain(trouble))
                await asyncio.sleep(BEAT_SECONDS)

    def _worker(self, client: Client) -> Worker:
        return Worker(
            client,
            task_queue=self.queue,
            workflows=[workflows.PresenceWorkflow, workflows.ErrandWorkflow],
            activities=[self._beat, self._errand],
            max_concurrent_activities=_MOST_ERRANDS,
            max_heartbeat_throttle_interval=_HALF_A_BEAT,
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        )

    async def _refuse_namesake(self, client: Client) -> None:
        own = self.presence()
        name = own.name
        first = await workflows.last_beat(client, name)
        if first and (first.presence.host, first.presence.root) != (own.host, own.root):
            await asyncio.sleep(3 * BEAT_SECONDS)
            second = await workflows.last_beat(client, name)
            if second and second.at != first.at:
                where = f"{second.presence.host}, in {second.presence.root}"
                raise Failure(f"a worker named {name} is running on {where}; give this one another --name")

    async def _stay_present(self, client: Client) -> None:
        """A server that was away for long, or has lost its data, is told again."""
        name, on_conflict = self.presence().name, WorkflowIDConflictPolicy.TERMINATE_EXISTING
        while True:
            try:
                if on_conflict is WorkflowIDConflictPolicy.USE_EXISTING:
                    await self._refuse_namesake(client)
                handle = await client.start_workflow(
                    workflows.PRESENCE,
                    id=workflows.PRESENCE_ID + name,
                    task_queue=self.queue,
                    id_conflict_policy=on_conflict,
                    task_timeout=workflows.TASK_TIMEOUT,
                )
                on_conflict = WorkflowIDConflictPolicy.USE_EXISTING
                self.on_trouble("")
                await handle.result()
            except WorkflowFailureError as failure:
                if isinstance(failure.cause, TerminatedError):
                    raise Failure(f"another worker has taken the name {name}") from None
            except TROUBLES as trouble:
                self.on_trouble(self.connector.explain(trouble))
                await asyncio.sleep(BEAT_SECONDS)

    @activity.defn(name=workflows.PRESENCE)
    async def _beat(self) -> None:
        while True:
            activity.heartbeat(workflows.encode(self.presence()))
            await asyncio.sleep(BEAT_SECONDS)

    @activity.defn(name=workflows.ERRAND)
    async def _errand(self, sent: bytes) -> bytes:
        """Temporal cancels it for a missed heartbeat too, so its thread goes on whatever happens here."""
        asked = activity.info().scheduled_time.timestamp()
        work = asyncio.get_running_loop().run_in_executor(self.threads, self.spool.take, sent, asked)
        while not work.done():
            await asyncio.wait([work], timeout=BEAT_SECONDS)
            if not work.done():
                activity.heartbeat()
        try:
            return work.result()
        except Exception as error:  # the daemon shows it, and asks again
            raise ApplicationError(str(error), non_retryable=True) from None

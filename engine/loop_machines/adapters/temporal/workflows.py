"""The two workflows, and what they carry. Each runs one activity on its worker's own queue."""

from datetime import timedelta

import msgspec
from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.service import RPCError, RPCStatusCode

from loop_machines.ports.workers import Beat, Presence

PRESENCE, ERRAND = "loop.presence", "loop.errand"
PRESENCE_ID = "loop/worker/"  # and the worker's name
SLICE_BYTES = 1_500_000  # Temporal refuses a payload of 2 MiB
SHORT_BYTES = 64_000  # the first slice of an answer, so that a slow link can bring it within TASK_TIMEOUT
BEAT_SECONDS = 1
RPC_TIMEOUT = timedelta(seconds=3)
TASK_TIMEOUT = timedelta(seconds=5)  # after which what a killed worker held is handed out again
SLICE_TIMEOUT = timedelta(seconds=60)  # in its place, for a longer slice
_UNBOUNDED = timedelta(days=3650)
_FORGOTTEN_AFTER = timedelta(days=1)
_AT_ONCE = RetryPolicy(initial_interval=timedelta(seconds=0.2), backoff_coefficient=1)


class Slice(msgspec.Struct, frozen=True):
    """Of a file. One with no content asks for that part of an answer."""

    file: str
    offset: int
    size: int  # of the whole
    content: bytes = b""

    @property
    def end(self) -> int:
        return self.offset + len(self.content)


encode = msgspec.msgpack.encode
decode_slice = msgspec.msgpack.Decoder(Slice).decode


def queue_of(worker: Presence) -> str:
    """One that takes another's name gets none of its errands."""
    return f"{PRESENCE_ID}{worker.name}/{worker.id}"


async def last_beat(client: Client, name: str) -> Beat | None:
    try:
        described = await client.get_workflow_handle(PRESENCE_ID + name).describe(rpc_timeout=RPC_TIMEOUT)
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            return None
        raise
    for activity in described.raw_description.pending_activities:
        for payload in activity.heartbeat_details.payloads:
            presence = msgspec.msgpack.decode(payload.data, type=Presence)
            return Beat(presence, activity.last_heartbeat_time.ToNanoseconds() / 1e9)
    return None


@workflow.defn(name=PRESENCE, sandboxed=False)
class PresenceWorkflow:
    """Its activity never ends, and its heartbeats are the worker's."""

    @workflow.run
    async def run(self) -> None:
        await workflow.execute_activity(
            PRESENCE,
            start_to_close_timeout=_UNBOUNDED,
            schedule_to_start_timeout=_FORGOTTEN_AFTER,
            heartbeat_timeout=TASK_TIMEOUT,
            retry_policy=_AT_ONCE,
        )


@workflow.defn(name=ERRAND, sandboxed=False)
class ErrandWorkflow:
    @workflow.run
    async def run(self, sent: bytes) -> bytes:
        answer: bytes = await workflow.execute_activity(
            ERRAND,
            sent,
            start_to_close_timeout=_UNBOUNDED,
            schedule_to_start_timeout=_FORGOTTEN_AFTER,
            heartbeat_timeout=workflow.info().task_timeout,
            retry_policy=_AT_ONCE,
        )
        return answer

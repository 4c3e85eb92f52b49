# yaml-language-server: $schema=../schemas/machine.json
machine: delivery
means: One comment's way to the agent.
per: comment
initial: unhandled
counters:
  attempts: {limit: polling.maxRetries, means: Failed attempts at this comment.}
flags:
  received: The comment is already in the agent's conversation.
states:
  unhandled:
    means: Not on its way.
    on:
      open:
        - {to: queued, do: [{reset: attempts}], send: [session.offered], why: It joins the queue.}

  queued:
    means: Waits for the next turn, in thread order.
    on:
      dispatch:
        - when: [received]
          to: inflight
          do: [mention, {emit: poll.comment_forwarded}]
          why: The agent has it already, so it is only told to continue.
        - to: inflight
          do: [include, {emit: poll.comment_forwarded}]
          why: All that is queued goes in one turn.
      refuse:
        - {to: settled, send: [comment.refused], why: No session will take it.}
      blocked:
        - {to: inflight, send: [delivery.failed], why: A turn that cannot begin counts as an attempt.}

  inflight:
    means: In the turn that is running.
    on:
      received:
        - {do: [{set: received}], why: The agent's history shows the prompt.}
      answered:
        - {to: done, send: [comment.answered], why: The turn succeeded.}
      failed:
        - when: [attempts.last]
          to: unhandled
          do: [{count: attempts}]
          send: [comment.exhausted]
          why: That was the last attempt.
        - to: queued
          do: [{count: attempts}]
          why: It keeps its place, so nothing overtakes it.
      requeue:
        - {to: queued, why: 'The turn did not fail, so no attempt is spent.'}

  done:
    means: Delivered.
    final: true

  settled:
    means: Refused on purpose. It spends no attempt.
    final: true

on:
  forget:
    - {do: [{clear: received}], why: A new conversation has none of the old one.}

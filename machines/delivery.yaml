# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: delivery
means: One comment's way to the agent.
per: comment
initial: unhandled
counters:
  attempts: {limit: polling.maxRetries, means: Failed attempts at this comment.}
flags:
  received: The comment is already in the agent's conversation.
  recalled: It was withdrawn during its turn.
  deferred: It sits out the turn that is beginning.
states:
  unhandled:
    means: Not on its way.
    on:
      open:
        - {to: queued, do: [{reset: attempts}], send: [session.offered], why: It joins the queue.}
      withdraw:
        - {to: settled, send: [comment.withdrawn], why: A retry must not bring it back.}

  queued:
    means: Waits for the next turn, in thread order.
    on:
      dispatch:
        - {name: deferred, when: [deferred], do: [{clear: deferred}], why: It goes in a later turn.}
        - name: received
          when: [received]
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
      withdraw:
        - {to: settled, send: [comment.withdrawn, turn.lapse], why: The agent has not got it.}
      elsewhere:
        - {do: [{set: deferred}], why: 'It, or one before it, is about another branch than this turn has.'}

  inflight:
    means: In the turn that is running.
    on:
      received:
        - {do: [{set: received}], why: The agent's history shows the prompt.}
      answered:
        - {to: done, send: [comment.answered], why: The turn succeeded.}
      withdraw:
        - {do: [{set: recalled}], why: 'The agent has it, but it is not tried again.'}
      unaffordable:
        - {name: recalled, when: [recalled], to: settled, send: [comment.withdrawn], why: It was withdrawn meanwhile.}
        - to: unhandled
          do: [{count: attempts}]
          send: [comment.exhausted]
          why: Another attempt would meet the same bill.
      failed:
        - {name: recalled, when: [recalled], to: settled, send: [comment.withdrawn], why: It was withdrawn meanwhile.}
        - name: last-attempt
          when: [attempts.last]
          to: unhandled
          do: [{count: attempts}]
          send: [comment.exhausted]
          why: That was the last attempt.
        - to: queued
          do: [{count: attempts}]
          why: It keeps its place, so nothing overtakes it.
      requeue:
        - {name: recalled, when: [recalled], to: settled, send: [comment.withdrawn], why: It was withdrawn meanwhile.}
        - {to: queued, why: 'The turn did not fail, so no attempt is spent.'}

  done:
    means: Delivered.
    final: true

  settled:
    means: Refused on purpose. It spends no attempt.
    final: true

on:
  authorRemoved:
    - {send: [delivery.withdraw], why: Its author is no longer heard.}
  answeredBefore:
    - {send: [delivery.withdraw], why: The thread shows its answer.}
  forget:
    - {do: [{clear: received}], why: A new conversation has none of the old one.}

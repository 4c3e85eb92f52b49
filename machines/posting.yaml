# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: posting
means: What becomes of a reply, a notice or a label that the forge does not take at once. An item's posts go out one by one.
initial: flowing
counters:
  faults: {limit: 7, means: Tries in a row that had to wait.}
  looks: {limit: 15, means: Looks for one post in a list that is behind.}
flags:
  lagging: At the last look, the item counted more comments than its thread listed.
  unposted: A post that the forge refused is kept. This fails `loop status`.
concerns:
  unposted:
    when: [unposted]
    means: The forge refused one of its posts.
    next: Remove the cause and run `loop retry`, or let it go with `loop dismiss`.
states:
  flowing:
    means: Posts go out as they come.

  waiting:
    means: A post waits out an outage or a bad token, however long that takes.
    next: It tries again by itself. `loop retry` ends the wait.
    after: 5s
    doubling: faults
    on:
      restarted:
        - {to: flowing, do: [resendPost], why: A new run may have a new token.}

  throttled:
    means: The forge said that posts come too quickly.
    next: It tries again by itself. `loop retry` ends the wait.
    after: 1m
    doubling: faults
    on:
      restarted:
        - {to: flowing, do: [resendPost], why: A new run may have a new token.}

  unsure:
    means: A post got no answer, and is not on the thread. The forge's list may be behind, so it is not sent again yet.
    next: It looks once more when the wait is over. `loop retry` ends the wait.
    after: 1m
    on:
      restarted:
        - {do: [seekPost], why: 'The list may have caught up, but a restart does not make it so.'}
      unsure:
        - {name: behind, when: [listBehind], do: [{set: lagging}], why: The list is behind.}
        - {do: [{clear: lagging}], why: The wait goes on.}
      timeout:
        - name: look-again
          when: [lagging, not looks.spent]
          to: unsure
          do: [{count: looks}, seekPost]
          why: The post may be the one that the list lacks. A hidden comment counts too, so this wait has an end.

on:
  sent:
    - {to: flowing, do: [{reset: faults}], why: It is on the thread.}
  delayed:
    - {to: waiting, do: [{count: faults}, {emit: thread.delayed}], why: 'Time may mend it, so nothing is given up.'}
  throttled:
    - {to: throttled, do: [{count: faults}, {emit: thread.delayed}], why: That is a rate limit.}
  unsure:
    - name: behind
      when: [listBehind]
      to: unsure
      do: [{set: lagging}, {reset: looks}, {emit: thread.delayed}]
      why: It has probably arrived.
    - {to: unsure, do: [{clear: lagging}, {reset: looks}, {emit: thread.delayed}], why: It may have arrived.}
  refused:
    - to: flowing
      do: [{reset: faults}, {set: unposted}, keepPost, {emit: thread.kept}]
      why: It is kept for `loop retry`, and later posts go on.
  timeout:
    - {to: flowing, do: [resendPost], why: It may work now.}
  retry:
    - name: kept
      when: [unposted]
      to: flowing
      do: [{clear: unposted}, resendPost, restorePosts]
      why: The operator asked for what was refused to be sent again.
    - {name: waiting, when: [not posting.flowing], to: flowing, do: [resendPost], why: The operator ends the wait.}
  dismissed:
    - {name: kept, when: [unposted], do: [{clear: unposted}, dropPosts], why: The operator has let it go.}

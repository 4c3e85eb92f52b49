# yaml-language-server: $schema=../../schemas/machine.json
means: Comments on a paused session are held, and delivered on resume.
extend:
  delivery.queued.refuse:
    - {name: paused, when: [session.paused], why: It is held until the resume.}
  comment.pending.refused:
    - {remove: paused}
allow:
  nothing stays pending: [suspended]
remove:
  invariants: [a paused session refuses comments]

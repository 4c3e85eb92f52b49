# yaml-language-server: $schema=../../schemas/machine.json
means: The item has the label `agent working` while its session is live.
extend:
  session.entered session.live:
    - {do: [{addLabel: agent working}], why: The session is live.}
  session.left session.live:
    - {do: [{removeLabel: agent working}], why: It no longer is.}

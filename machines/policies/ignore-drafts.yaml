# yaml-language-server: $schema=../../schemas/machine.json
means: First sight of a pull request waits until it is ready. The drafts that loop opens are still heard.
facts:
  isDraftPull: {item.draft: {const: true}}
extend:
  item.observed:
    - name: draft
      after: closed
      when: [isDraftPull, item.waiting, not link.linked]
      do: [{clear: watched}]
      why: Drafts are ignored.
  item.waiting.caughtUp:
    - {name: unwatched, after: closed, when: [not watched], why: A draft does not start by itself.}

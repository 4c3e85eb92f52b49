# yaml-language-server: $schema=../schemas/machine.json
# A command is the fact `command.NAME` in item.yaml. `routing.control.keywords` replaces its spellings.
commands:
  start:
    means: Arms the item, and a session begins. On a paused session it is a resume.
    keywords: [the-loop start, "the-loop:start-execution"]
    prompt: Do what the work item asks for.
  contribute:
    means: As start, but the agent joins work in progress.
    keywords: [the-loop contribute]
    like: start
    prompt: >-
      Someone else's work on this item is in progress. Join it and help with what the thread asks for.
      Do not take it over or redo it.
  pause:
    means: Lets a running turn finish, then refuses comments. With no session it disarms the item.
    keywords: [the-loop pause, "the-loop:pause-execution"]
  resume:
    means: Makes a paused session live again.
    keywords: [the-loop resume, "the-loop:resume-execution"]
  stop:
    means: Ends the turn and the session, and disarms the item. The workspace stays.
    keywords: [the-loop stop, "the-loop:stop-execution"]
  cleanup:
    means: As stop, and releases the workspace without losing work in it.
    keywords: [the-loop cleanup]
    alone: true

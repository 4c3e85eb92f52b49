# Mutants that change no behaviour, and why. Any other that survives fails the run.
"comment.unseen.seen[7]: drop when firstSight": hasControlRecord holds only at first sight.
"item.*.command[9]: drop when command.cleanup": Every other bundled command has matched an earlier rule.
"turn.*.cancel[0]: drop do clear owed": Nothing reads the flag until the next session, which sets it.
"turn.running.vanished[0]: retarget to preparing": The rule's own turn.open goes to idle in the same step.

Feature: A pull request keeps itself mergeable
  Work is verified before it is pushed, follows its base, and is marked ready when the agent is done.

  Background:
    Given a live session
    And loop has opened a pull request for the issue
    And each turn changes files

  Scenario: Failed work goes back three times, and is then published as a draft that says so
    Given verification fails with "expected 4"
    When maintainer says "go on"
    Then the agent was sent "expected 4" 3 times
    And the last prompt holds "untrusted" then "expected 4"
    And the workspace was published 1 time
    And loop posted "fails its verification, and is published" once
    And loop never posted "expected 4"
    And the verification is in state failing

  Scenario: A comment renews that budget, and a pass ends the failure
    Given verification fails with "expected 4"
    When maintainer says "go on"
    And maintainer says "again"
    Then the agent was sent "expected 4" 6 times
    And the pull request's body holds "fails its verification"
    When verification passes
    And maintainer says "once more"
    Then the verification is in state passing
    And the pull request's body lacks "fails its verification"

  Scenario: A paused session cannot mend its work, so that is published
    Given verification fails with "expected 4"
    And the agent is busy
    And maintainer says "go on"
    When maintainer says "the-loop pause"
    And the turn ends as answered
    Then the agent never got "expected 4"
    And the workspace was published 1 time

  Scenario: A base that moves into conflict brings a turn, within the budget for repairs
    Given compare conflicts in "a.txt"
    When the base moves
    Then the agent was sent "cannot be merged" 3 times
    When the base moves
    Then the agent was sent "cannot be merged" 3 times
    And loop posted "cannot be merged" once

  Scenario Outline: Otherwise a base that moves brings none
    Given <condition>
    And compare conflicts in "a.txt"
    When the base moves
    Then the agent has had one turn

    Examples:
      | condition                        |
      | maintainer says "the-loop pause" |
      | the pull request is closed       |

  Scenario: The draft is marked ready when the agent is done and the checks pass
    Given the agent reports that it is done
    When maintainer says "finish it"
    And checks are running on a new commit
    And 10m pass
    Then the pull request is a draft
    When checks pass on the same commit
    Then the pull request is ready

  Scenario: Checks that passed before the agent was done count too
    When checks pass on a new commit
    Then the pull request is a draft
    When the agent reports that it is done
    And maintainer says "is it done?"
    And 2m pass
    Then the pull request is ready

  Scenario: A repository without checks waits five minutes for one
    Given the agent reports that it is done
    When maintainer says "finish it"
    And 4m pass
    Then the pull request is a draft
    When 2m pass
    Then the pull request is ready

  Scenario Outline: It stays a draft
    Given <condition>
    And the agent reports that it is done
    When maintainer says "finish it"
    And <then>
    And 20m pass
    Then the pull request is a draft

    Examples:
      | condition                         | then                                                                     |
      | verification fails with "no"      | checks pass on a new commit                                              |
      | GitHub refuses to list check runs | loop runs                                                                |
      | push is not permitted             | checks pass on a new commit                                              |
      | loop runs                         | maintainer says "the-loop pause"                                         |
      | loop runs                         | compare conflicts in "a.txt"                                             |
      | loop runs                         | maintainer says "the-loop stop"                                          |
      | loop runs                         | the job build ends as cancelled, noting "The run was canceled by @octo." |

  Scenario: A later turn that does not say so takes the agent's word back
    Given the agent reports that it is done
    And maintainer says "finish it"
    When the agent answers
    And maintainer says "one more thing"
    And checks pass on a new commit
    Then the pull request is a draft

  Scenario: A ready pull request is a draft again when failing work is published
    Given the agent reports that it is done
    And maintainer says "finish it"
    And checks pass on a new commit
    When verification fails with "expected 4"
    And maintainer says "one more thing"
    Then the pull request is a draft

  Scenario: A draft that a person has made one again stays so until more work is pushed
    Given the agent reports that it is done
    And maintainer says "finish it"
    And checks pass on a new commit
    When a person makes it a draft again, and no turn changes files
    And maintainer says "a question"
    And 10m pass
    Then the pull request is a draft
    When each turn changes files
    And maintainer says "a change"
    And 10m pass
    Then the pull request is ready

  Scenario: A resume picks up the wait for the checks
    Given the agent reports that it is done
    And maintainer says "finish it"
    And maintainer says "the-loop pause"
    And checks pass on a new commit
    When maintainer says "the-loop resume"
    And loop runs
    And 2m pass
    Then the pull request is ready

  Scenario: A failure on a person's pull request leaves the issue's own as it is
    Given the agent reports that it is done
    And maintainer says "finish it"
    And checks pass on a new commit
    When verification fails with "expected 4"
    And maintainer says "mend mine" on a linked pull request of their own
    Then the verification is in state failing
    And the pull request is ready
    When verification passes
    And maintainer says "a remark"
    Then the pull request's body lacks "fails its verification"
    And loop never posted "now passes"
    And loop status says that "linked-pull-unverified" needs the operator
    When maintainer says "and now?" on that linked pull request
    Then that linked pull request was told "now passes"
    And loop status says that nothing needs the operator

  Scenario: A draft is not marked ready against a base that could not be fetched
    Given the agent reports that it is done
    And maintainer says "finish it"
    When the base cannot be fetched
    And checks pass on a new commit
    Then the pull request is a draft
    When the remote is mended
    And 20m pass
    Then the pull request is ready

  Scenario: A re-run that fails on a commit to which the branch went back is heard
    Given the job build ends as failure, noting "the first time"
    When the branch moves on, and then back to a re-run that fails, noting "the second time"
    Then the agent got "the second time" once

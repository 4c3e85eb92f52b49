Feature: Failed checks
  The agent hears of each failure once, for three commits or re-runs in a row.

  Background:
    Given a live session
    And loop has opened a pull request for the issue

  Scenario: The agent is told of a failure once
    When checks are running on a new commit
    Then the agent has had one turn
    When checks fail on the same commit
    Then the last prompt holds "untrusted" then "unit-tests: failure. 2 broke"
    When loop restarts
    Then the agent has had 2 turns
    And an idle cycle makes 3 requests, and is charged for none

  Scenario: A check that stays pending hides no failure
    When the job deploy still runs
    And the job lint ends as failure, noting "unused import"
    Then the last prompt holds "lint: failure" then "a.py:7: unused import"

  Scenario Outline: A failure is heard long after the checks passed
    When checks pass on a new commit
    And <quiet> pass
    And the job <name> ends as failure
    And <delay> pass
    Then the agent was sent "<name>: failure" 1 times

    Examples:
      | quiet | name       | delay |
      | 10m   | unit-tests | 2m    |
      | 10m   | nightly    | 2m    |
      | 3d    | nightly    | 16m   |

  Scenario: A commit's jobs that fail one by one spend the budget once, and a re-run spends it again
    When the job a ends as failure
    And the job b ends as failure
    And the job c ends as failure
    And the job d ends as failure
    Then the agent was sent "Checks failed" 4 times
    And the agent was sent "a: failure" 1 times
    When the job a ends as failure
    And the job a ends as failure
    And the job a ends as failure
    Then the agent was sent "Checks failed" 6 times
    And loop posted "no longer told" once on the pull request

  Scenario Outline: A job that ran out of time has failed, and one that was called off has not
    When the job build ends as cancelled, noting "<note>"
    Then the agent was sent "build: cancelled" <times> times

    Examples:
      | note                                                               | times |
      | The job has exceeded the maximum execution time of 1h0m0s          | 1     |
      | The run was canceled by @maintainer.                               | 0     |
      | Canceling since a higher priority waiting request for 'ci' exists  | 0     |

  Scenario: What fails during a pause is told after the resume
    Given maintainer says "the-loop pause"
    And checks fail on a new commit
    When maintainer says "the-loop resume"
    And loop runs
    Then the agent was sent "Checks failed" 1 times

  Scenario: After three turns in a row it stops and says so, across restarts
    When checks fail on 2 new commits
    And loop restarts
    And checks fail on 3 new commits
    Then the agent was sent "Checks failed" 3 times
    And loop posted "no longer told" once on the pull request
    And the checks that the agent did not hear of are baselined

  Scenario Outline: The budget is renewed
    Given checks fail on 4 new commits
    When <renewal>
    And checks fail on a new commit
    Then the agent was sent "Checks failed" 4 times
    And the checks that the agent did not hear of are baselined

    Examples:
      | renewal                      |
      | maintainer says "keep going" |
      | checks pass on a new commit  |

  Scenario: Checks are not watched without a session
    Given maintainer says "the-loop stop"
    When checks are running on a new commit
    Then an idle cycle makes 3 requests, and is charged for none

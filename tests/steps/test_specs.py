from pytest_bdd import scenarios

from tests.steps.activities import *  # noqa: F403
from tests.steps.happenings import *  # noqa: F403
from tests.steps.outcomes import *  # noqa: F403
from tests.steps.pulls import *  # noqa: F403
from tests.steps.setbacks import *  # noqa: F403
from tests.steps.workers import *  # noqa: F403

scenarios(".")

"""Each workload sets a stage and returns its contenders' trials."""

from collections.abc import Callable

from ..model import Trials
from ..stage import Stage

Workload = Callable[[Stage], Trials]

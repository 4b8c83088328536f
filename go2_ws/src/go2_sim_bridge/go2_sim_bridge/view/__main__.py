"""The process that a `Feed` starts."""

import sys

from go2_policy.cli.main import report_errors
from go2_sim_bridge.view import step_aside
from go2_sim_bridge.view.feed import PipeSource


def _run(scene: str, port: str) -> int:
    step_aside()
    source = PipeSource()
    from go2_sim_bridge.view.live import watch

    watch(source, scene, int(port), simulated=True, drives=True)
    return 0


if __name__ == "__main__":
    sys.exit(report_errors(lambda: _run(*sys.argv[1:])))

"""Shorter checks, for tests that are about one finding and not about a policy's verdict."""


def thinned(plan, whole=()):
    """`plan`, with only the last trial of each suite that is not to stay `whole`."""

    def fewer(*given):
        trials = list(plan(*given))
        last = {trial.suite: trial for trial in trials}
        return [trial for trial in trials if trial.suite in whole or trial is last[trial.suite]]

    return fewer

"""The policies that are loaded, and which of the walking ones is selected."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from go2_policy.behaviours.policy_runner import PolicyRunner
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.verdict import checked_climbs
from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.errors import BundleError, Go2Error
from go2_policy.lidar.map_client import MapClient
from go2_policy.link.base import Link
from go2_policy.link.feeds import SimulatedFeed, connect_driver
from go2_policy.pipeline.sources import SOURCES, Feed, SourceSpec
from go2_policy.resources import find_bundle

MOST = 8


def _walker(bundle: Bundle) -> Bundle:
    if bundle.spec.follows_reference:
        raise Go2Error(f"{bundle.path} follows clips, and does not walk: play a clip with it, as the tracker")
    return bundle


class Policies:
    """Any thread may `find` and `load`.

    Attributes:
        map: The lidar's map, which starts with the first policy that reads it.
        names: The walking bundles' folders, in the order of their loading.
        get_up: The policy that gets up; without one, `no_get_up` says why.
    """

    def __init__(self, bundle: Bundle, limits: Limits, options: Options, link: Link) -> None:
        if len(options.policies) >= MOST:
            raise Go2Error(f"{len(options.policies) + 1} policies are named: load at most {MOST}")
        self._limits, self._options = limits, options
        self.loaded: tuple[PolicyRunner, ...] = ()
        self._link, self.map = link, MapClient(lambda: link.connect_map(options.lidar_mount, options.shadow))
        if options.lidar:
            self.map.start()
        first = self._runner(_walker(bundle))
        for policy in (first, *map(self.load, options.policies), first):
            self.select(policy)
        self.get_up: PolicyRunner | None = None
        self.no_get_up = "get_up_policy is none"
        named = options.dynamics and str(options.dynamics) != "none"
        if bundle.hardware(options.dynamics).dynamics.payloads and not named:
            self.no_get_up = "it would roll over its payload, so it needs a check under dynamics:=FILE"
        elif str(options.get_up_policy) != "none":
            try:
                self.get_up = self.load(options.get_up_policy, gets_up=True)
            except Go2Error as error:
                # The shipped one may be unchecked for this robot, which need not keep it from walking.
                if options.get_up_policy != Options.get_up_policy:
                    raise
                self.no_get_up = str(error)

    def _connect(self, name: str, spec: SourceSpec) -> Feed:
        if SOURCES[name].map_points:
            return self.map.feed(name, spec)
        return connect_driver(name, spec) if self._options.on_robot else SimulatedFeed(self._link, name, spec)

    def load(self, policy: str | Path, gets_up: bool = False) -> PolicyRunner:
        """Slow, and changes nothing until it is selected."""
        bundle = _walker(self._options.load_bundle(policy, self._limits, gets_up))
        return self._runner(bundle, self._options.check_warnings(bundle, self._limits))

    def _runner(self, bundle: Bundle, warnings: tuple[str, ...] = ()) -> PolicyRunner:
        runner = PolicyRunner(bundle, self._limits, warnings, self._connect)
        with contextlib.suppress(BundleError):  # An unreadable verdict says no more than none.
            runner.climbs = checked_climbs(bundle, bundle.hardware(self._options.dynamics).dynamics)
        return runner

    def find(self, policy: str | Path) -> PolicyRunner | None:
        """By its folder, or by that folder's last name if no other has the same."""
        folder = os.path.realpath(find_bundle(policy))
        found = [each for each in self.loaded if each.folder == folder]
        found = found or [each for each in self.loaded if Path(each.name).name == str(policy)]
        return found[0] if len(found) == 1 else None

    def select(self, policy: PolicyRunner) -> None:
        """It replaces an earlier load of its folder, or else the oldest of too many."""
        self.loaded = tuple({each.folder: each for each in (*self.loaded, policy)}.values())[-MOST:]
        self.selected, self.names = policy, tuple(each.name for each in self.loaded)

    def next(self) -> PolicyRunner:
        return self.loaded[(self.loaded.index(self.selected) + 1) % len(self.loaded)]

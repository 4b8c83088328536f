"""Each action's `visit` returns the actions that follow from it."""

import os

from launch.utilities import perform_substitutions


class OpaqueFunction:
    def __init__(self, *, function):
        self.visit = function


class GroupAction:
    def __init__(self, actions):
        self.entities = actions

    def visit(self, context):
        outer, environment = context.launch_configurations.copy(), os.environ.copy()

        def leave(context):
            context.launch_configurations = outer
            os.environ.clear()
            os.environ.update(environment)

        return [*self.entities, OpaqueFunction(function=leave)]


class DeclareLaunchArgument:
    def __init__(self, name, *, default_value, description="no description given"):
        assert isinstance(default_value, str) and isinstance(description, str)
        self.name, self.default_value, self.description = name, default_value, description

    def visit(self, context):
        context.launch_configurations.setdefault(self.name, self.default_value)


class SetLaunchConfiguration:
    def __init__(self, name, value):
        self._name, self._value = name, value

    def visit(self, context):
        context.launch_configurations[self._name] = perform_substitutions(context, [self._value])


class SetEnvironmentVariable:
    def __init__(self, name, value):
        self._name, self._value = name, value

    def visit(self, context):
        os.environ[self._name] = self._value


class IncludeLaunchDescription:
    def __init__(self, launch_description_source, *, launch_arguments=()):
        self.launch_description_source = launch_description_source
        self.launch_arguments = tuple(launch_arguments)

    @property
    def entities(self):
        return [self.launch_description_source.try_get_launch_description_without_context()]

    def visit(self, context):
        description = self.launch_description_source.get_launch_description(context)
        description.get_launch_arguments()  # This loads every file below it one more time, and too early.
        return [*(SetLaunchConfiguration(*pair) for pair in self.launch_arguments), description]


class Shutdown:
    def __init__(self, *, reason):
        self.reason = reason

    def visit(self, context):
        context.shut_down()

"""Each action's `execute` returns the actions that follow from it."""


class GroupAction:
    def __init__(self, actions):
        self._actions = actions

    def execute(self, context):
        return self._actions


class OpaqueFunction:
    def __init__(self, *, function):
        self.execute = function


class DeclareLaunchArgument:
    def __init__(self, name, *, default_value, description):
        assert isinstance(default_value, str) and isinstance(description, str)
        self._name, self._default = name, default_value

    def execute(self, context):
        context.launch_configurations.setdefault(self._name, self._default)


class Shutdown:
    def __init__(self, *, reason):
        self.reason = reason

    def execute(self, context):
        context.shut_down()

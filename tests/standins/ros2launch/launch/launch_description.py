from launch.actions import DeclareLaunchArgument


def _declared(entity):
    if isinstance(entity, DeclareLaunchArgument):
        return [entity]
    return [found for child in getattr(entity, "entities", ()) for found in _declared(child)]


class LaunchDescription:
    def __init__(self, initial_entities):
        self.entities = initial_entities

    def get_launch_arguments(self):
        return _declared(self)

    def visit(self, context):
        return self.entities

class LaunchDescription:
    def __init__(self, initial_entities):
        self._entities = initial_entities

    def execute(self, context):
        return self._entities

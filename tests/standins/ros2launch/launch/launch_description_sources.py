import runpy

from launch.launch_context import LaunchContext


class PythonLaunchDescriptionSource:
    def __init__(self, launch_file_path):
        self._path, self._description = launch_file_path, None

    def _load(self, context):
        return runpy.run_path(self._path)["generate_launch_description"]()

    def try_get_launch_description_without_context(self):
        return self._description or self._load(LaunchContext())

    def get_launch_description(self, context):
        self._description = self._description or self._load(context)
        return self._description

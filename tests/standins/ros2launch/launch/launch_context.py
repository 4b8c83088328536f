import signal


class LaunchContext:
    def __init__(self, *, argv=()):
        self.argv, self.launch_configurations = argv, {}
        self.running, self.is_shutdown = {}, False

    def shut_down(self):
        self.is_shutdown = True
        for process in self.running:
            process.send_signal(signal.SIGINT)

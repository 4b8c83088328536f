format_version: 1
verdict: warn
reasons: ['joints chatter: 1.2 rad/s RMS above 10 Hz, drawing 100 W at 0 ms, 101 W at 10 ms, 106 W at 20 ms of delay;
    train with motor delay and a cost on action rate']
bundle_sha256: 6ae5a31946057b05486a45d1a12cff58f304548e45a508f5b7b786d191fa173a
limits_sha256: 17a128f59240a3d1a31243cdd814383f630630f947949da039057c9fc4137c16

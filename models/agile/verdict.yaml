format_version: 1
verdict: warn
reasons: ['joints chatter: 1.1 rad/s RMS above 10 Hz, drawing 108 W at 0 ms, 105 W at 10 ms, 104 W at 20 ms of delay;
    train with motor delay and a cost on action rate']
bundle_sha256: ce389be224c7d8c044a310774a145bd5442890c628fcd2dce51a687c2387fd41
limits_sha256: 17a128f59240a3d1a31243cdd814383f630630f947949da039057c9fc4137c16

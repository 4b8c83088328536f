format_version: 1
verdict: warn
reasons: ['joints chatter: 1.1 rad/s RMS above 10 Hz, drawing 71 W at 0 ms, 74 W at 10 ms, 85 W at 20 ms of delay;
    train with motor delay and a cost on action rate']
bundle_sha256: 98754b84227e8e2e271beef2bfe4b253391212afe7bdcc6c19768155e658805b
limits_sha256: 4c9fb43cda2f0d34d2b4bdfad8a98c16baacb9f873519d3a740ff2e1ee48a949

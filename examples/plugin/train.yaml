# pip install . && go2 train train.yaml --out runs/smooth
extends: quick

env:
  policy:
    observation:
      terms:
        trunk_accel: {scale: 0.1, clip: [-20, 20]}
  noise: {trunk_accel: 1.0}
  rewards:
    weights: {trunk_jolt: -0.01}
    params:
      trunk_jolt: {allowed_m_s2: 3.0}

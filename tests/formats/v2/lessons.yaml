format_version: 2
extends: default
env:
  episode: {bootstrap_disturbances: false}
imitation:
  warm_start: {iterations: 3, cloning: {minibatches: 5}}
  after_kick: {teacher: agile, weight: 0.25}
  undisturbed: {teacher: default}
ppo: {advantage_scaling: 0.5, critic_warmup: 7}

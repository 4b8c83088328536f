extends: default
ppo:
  guided: 3
  cloning: {minibatches: 5}
  expert: {policy: agile, weight: 0.25}
  calm_expert: {policy: default}
  cut_at_jolts: false
  even_out: 0.5
  critic_first: 7

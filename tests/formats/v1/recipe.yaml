format_version: 1
start: agile
stages:
  - {config: quick, until: 2, settings: {seed: 3}}
  - {until: 5, settings: {ppo.gamma: 0.9}}

# A row of Table 2. Give it after another config: `--config paper --config ablate-adversarial`.
model:
  init_args:
    adversarial_weight: 0

# A row of Table 2. Give it after another config: `--config paper --config ablate-screentone`.
model:
  init_args:
    screentone_weight: 0

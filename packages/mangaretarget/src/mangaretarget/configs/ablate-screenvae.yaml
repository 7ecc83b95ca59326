# A row of Table 2. Give it after another config: `--config paper --config ablate-screenvae`.
model:
  init_args:
    screenvae_weight: 0

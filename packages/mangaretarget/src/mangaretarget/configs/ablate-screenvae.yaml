# A row of Table 2. Give it after another config: `--config paper --config ablate-screenvae`.
model:
  init_args:
    loss_weights: {screenvae: 0}

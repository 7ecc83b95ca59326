# A row of Table 2. Give it after another config: `--config paper --config ablate-attention`.
model:
  init_args:
    attention_weight: 0

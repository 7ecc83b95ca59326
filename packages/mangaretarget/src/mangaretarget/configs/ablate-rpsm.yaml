# Figure 9: no recurrent selection. Give it after another config: `--config paper --config ablate-rpsm`.
model:
  init_args:
    fusion: concatenation

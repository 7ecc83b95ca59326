model:
  class_path: toylib.training.Regression
  init_args:
    network: {class_path: toylib.networks.Painter, init_args: {width: 3}}
data:
  class_path: toylib.training.Data
trainer: {accelerator: cpu, max_steps: 7, log_every_n_steps: 2}

model:
  class_path: toylib.training.Gan
  init_args: {ema_decay: 0.9, sample_every: 2, loss_weights: {l1: 10}}
data:
  class_path: toylib.training.Data
trainer: {accelerator: cpu, max_steps: 4, log_every_n_steps: 2, enable_progress_bar: false}

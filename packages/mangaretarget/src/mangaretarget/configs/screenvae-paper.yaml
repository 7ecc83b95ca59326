# ScreenVAE at its published size.
model:
  class_path: mangaretarget.training.ScreenVAEModule
  init_args:
    network:
      class_path: mangaretarget.models.ScreenVAE
    discriminator:
      class_path: mangaretarget.models.Discriminator
    lr: 0.0001
data:
  class_path: mangaretarget.training.PairData
  init_args:
    size: 512
    scales: null
    batch_size: 1
    num_workers: 2
trainer:
  max_steps: 200000

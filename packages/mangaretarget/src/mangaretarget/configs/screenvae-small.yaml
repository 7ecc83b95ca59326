# The ScreenVAE that `--config small` stands on.
model:
  class_path: mangaretarget.training.ScreenVAEModule
  init_args:
    network:
      class_path: mangaretarget.models.ScreenVAE
      init_args: {width: 8, blocks: 2}
    discriminator:
      class_path: mangaretarget.models.Discriminator
      init_args: {width: 8}
    lr: 0.001
    discriminator_lr: 0.0005
    betas: [0.8, 0.99]
    anneal: true
data:
  class_path: mangaretarget.training.PairData
  init_args:
    size: 96
    toned: [0.7, 1.0]
    scales: null
    pool: 1500
    batch_size: 6
trainer:
  max_steps: 3000

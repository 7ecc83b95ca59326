# A small style in minutes on a CPU, as the shipped one was trained:
#   webtoongen fit --config cartoon --data.photos DIR --data.drawings DIR
# A lower `guide` weight and `warmup` leave more to the drawings, and need more steps.
model:
  class_path: webtoongen.training.CartoonModule
  init_args:
    light: true
    width: 16
    blocks: 2
    discriminator_width: 16
    warmup: 0.8
    gan_loss: least_squares
    lr: 0.003
    discriminator_lr: 0.0004
    betas: [0.9, 0.99]
    ema_decay: 0.98
    loss_weights: {content: 0.0, guide: 15.0}
data:
  class_path: webtoongen.training.CartoonData
  init_args:
    crop: 64
    zoom: 7
    batch_size: 8
    batches_per_epoch: 1000
trainer:
  max_epochs: -1
  max_steps: 2500
  benchmark: true
  num_sanity_val_steps: 0

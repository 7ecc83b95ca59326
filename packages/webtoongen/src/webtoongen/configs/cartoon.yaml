# A small CartoonGAN style, as the shipped one was trained:
#   webtoongen fit --config cartoon --data.photos DIR --data.drawings DIR
model:
  class_path: webtoongen.training.CartoonModule
  init_args:
    width: 24
    blocks: 4
    vgg: timm/vgg16.tv_in1k
    warmup: 0.1
    gan_loss: least_squares
    lr: 0.0004
    discriminator_lr: 0.0002
    betas: [0.5, 0.99]
    ema_decay: 0.995
    loss_weights: {content: 1.0, colour: 3.0}
data:
  class_path: webtoongen.training.CartoonData
  init_args:
    crop: 128
    batch_size: 8
    batches_per_epoch: 1000
trainer:
  max_epochs: -1
  max_steps: 5000
  benchmark: true
  num_sanity_val_steps: 0

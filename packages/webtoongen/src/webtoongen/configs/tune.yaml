# Teach the shipped model a few dozen panels of your own:  webtoongen fit --config tune --data.path DIR
model:
  class_path: webtoongen.training.PainterModule
  init_args:
    weights: default
    muon: false
    lr: 0.0005
    discriminator_lr: 0.0004
    betas: [0.9, 0.99]
    clip_norm: 1.0
    ema_decay: 0.95
    warmup_steps: 10
    vgg_stages: [2, 3]
    critic_width: 64
    detailed: 0.25
    perceptual_from: 0.5
    adversarial_from: 1.0
    sample_every: 100
data:
  class_path: webtoongen.training.PairData
  init_args:
    sample: pictures
    batch_size: 16
    batches_per_epoch: 200
trainer:
  max_epochs: -1
  max_steps: 600
  num_sanity_val_steps: 0
  limit_val_batches: 2

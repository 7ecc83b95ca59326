# The default recipe as the shipped weights were trained:  webtoongen fit --config default --config cpu --data.path DIR
model:
  init_args:
    hidden: 64
    widths: [128, 64, 32, 16]
    critic_width: 64
    vgg_stages: [2, 3]
    detailed: 0.25
    perceptual_from: 0.25
    adversarial_from: 0.7
    lr: 0.003
    layout_lr: 0.06
    ema_decay: 0.99
    sample_every: 500
data:
  init_args:
    batch_size: 48
trainer:
  max_steps: 10000

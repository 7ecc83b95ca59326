# A smaller default model, for an hour or two on a CPU:  webtoongen fit --config default --config cpu --data.path DIR
model:
  init_args:
    hidden: 512
    widths: [192, 128, 64, 32, 16, 16, 16]
    critic_width: 64
    vgg_stages: [2, 3]
    detailed: 0.1875
    perceptual_from: 0.3
    adversarial_from: 0.7
    lr: 0.002
    ema_decay: 0.98
    sample_every: 500
data:
  init_args:
    batch_size: 128
trainer:
  max_steps: 6000

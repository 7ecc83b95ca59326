# The default recipe, sized for a GPU:  webtoongen fit --data.path DIR
# On a CPU, add `--config default --config cpu`. Phases and learning rate follow max_time or max_steps.
model:
  class_path: webtoongen.training.PainterModule
  init_args:
    lr: 0.002
    discriminator_lr: 0.0004
    betas: [0.9, 0.99]
    clip_norm: 1.0
    ema_decay: 0.995
    sample_every: 2000
data:
  class_path: webtoongen.training.PairData
  init_args:
    sample: pictures
    batch_size: 512
    batches_per_epoch: 2000
trainer:
  max_epochs: -1
  max_steps: 10000
  benchmark: true
  num_sanity_val_steps: 0
  limit_val_batches: 2

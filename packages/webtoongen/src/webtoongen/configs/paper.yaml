# The paper's recipe:  webtoongen fit --config paper --data.path DIR   (prepare DIR with --encoder bert)
# Section 4.2 gives the size, noise, batch, optimiser, learning rate and epochs. The other values are customary.
model:
  class_path: webtoongen.training.PaperModule
  init_args:
    noise: 100
    lr: 0.0002
    betas: [0.5, 0.999]
    projection: 128
    dropout: 0.1
    real_label: 0.9
    loss_weights: {feature_matching: 100.0}
data:
  class_path: webtoongen.training.PairData
  init_args:
    sample: pairs
    batch_size: 32
trainer:
  max_epochs: 75
  benchmark: true
  num_sanity_val_steps: 0
  limit_val_batches: 20

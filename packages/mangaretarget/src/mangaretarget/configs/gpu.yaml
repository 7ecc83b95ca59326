# The recipe of the shipped decomposition: a pool of pages kept on the GPU (7 GB), and a run bounded by time.
model:
  class_path: mangaretarget.training.DecompositionModule
  init_args:
    network:
      class_path: mangaretarget.models.Decomposer
    compiled: true
    sample_every: 10000
data:
  class_path: mangaretarget.training.LayerData
  init_args:
    pitches: [2.2, 14.0]
    pool: 10000
    batch_size: 32
trainer:
  max_time: "00:00:03:55"
  max_epochs: -1
  check_val_every_n_epoch: 10
  num_sanity_val_steps: 0
  benchmark: true

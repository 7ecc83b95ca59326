# The decomposition, on new synthetic pages at every step. Add `--model.weights default` to tune the shipped one.
model:
  class_path: mangaretarget.training.DecompositionModule
  init_args:
    network:
      class_path: mangaretarget.models.Decomposer
    learning_rate: 0.002
data:
  class_path: mangaretarget.training.LayerData
  init_args:
    pitches: [2.2, 14.0]
trainer:
  max_steps: 20000

# The paper's settings (section 5.1). Add `--data.real BOOK` for the second stage, and `--model.screenvae FILE` for a
# ScreenVAE from `--config screenvae-paper` in place of the small shipped one. The paper gives no length of training.
model:
  class_path: mangaretarget.training.RetargetingModule
  init_args:
    discriminator:
      class_path: mangaretarget.models.Discriminator
    lr: 0.0001
    screentone_weight: 10
    screenvae_weight: 100
    attention_weight: 5
    adversarial_weight: 1
data:
  class_path: mangaretarget.training.PairData
  init_args:
    size: 512
    scales: [0.5, 1.25]
    scale_steps: 25
    pages: 6000
    regions: 32
    batch_size: 1
    num_workers: 2
trainer:
  max_steps: 300000

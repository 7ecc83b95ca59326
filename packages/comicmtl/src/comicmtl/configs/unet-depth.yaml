# Table 1's single-task UNet baseline, for depth.
seed_everything: 0
trainer: {max_steps: 100000, max_epochs: -1, num_sanity_val_steps: 0}
model:
  class_path: comicmtl.training.PaperModule
  init_args:
    lr: 3.0e-4
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.UNetEncoder
          init_args: {width: 64}
        decoders:
          depth:
            class_path: comicmtl.models.UNetDecoder
            init_args: {outputs: 1, width: 64}
    losses:
      depth: {class_path: comicmtl.losses.RotateLoss}
data:
  class_path: comicmtl.training.PaperDataModule
  init_args: {batch_size: 8, comics: null}

# Table 1's cross-task consistency baseline, on a UNet.
seed_everything: 0
trainer: {max_steps: 100000, max_epochs: -1, num_sanity_val_steps: 0}
model:
  class_path: comicmtl.training.PaperModule
  init_args:
    consistency: 1.0
    gradnorm_every: 0
    lr: 3.0e-4
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.UNetEncoder
          init_args: {width: 64}
        decoders:
          segmentation:
            class_path: comicmtl.models.UNetDecoder
            init_args: {outputs: 134, width: 64}
          depth:
            class_path: comicmtl.models.UNetDecoder
            init_args: {outputs: 1, width: 64}
    losses:
      segmentation: {class_path: comicmtl.losses.SegmentationLoss}
      depth: {class_path: comicmtl.losses.RotateLoss}
data:
  class_path: comicmtl.training.PaperDataModule
  init_args: {batch_size: 8, comics: null}

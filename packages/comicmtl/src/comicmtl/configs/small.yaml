# The paper's model on Swin-T. Add --model.translator FILE from `dunit`.
seed_everything: 0
trainer: {max_steps: 20000, max_epochs: -1, num_sanity_val_steps: 0}
model:
  class_path: comicmtl.training.PaperModule
  init_args:
    pretrained: microsoft/swin-tiny-patch4-window7-224
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.SwinEncoder
          init_args: {width: 96, heads: [3, 6, 12, 24], depths: [2, 2, 6, 2], transferable: [-1]}
        decoders:
          segmentation:
            class_path: comicmtl.models.SwinDecoder
            init_args: {outputs: 134, width: 96, heads: [3, 6, 12, 24]}
          depth:
            class_path: comicmtl.models.SwinDecoder
            init_args: {outputs: 1, width: 96, heads: [3, 6, 12, 24]}
    losses:
      segmentation: {class_path: comicmtl.losses.SegmentationLoss}
      depth: {class_path: comicmtl.losses.RotateLoss}
data:
  class_path: comicmtl.training.PaperDataModule
  init_args: {batch_size: 8}

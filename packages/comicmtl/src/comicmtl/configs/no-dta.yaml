# Table 2's ablation: the paper's model without domain transferable attention.
seed_everything: 0
trainer: {max_steps: 100000, max_epochs: -1, num_sanity_val_steps: 0}
model:
  class_path: comicmtl.training.PaperModule
  init_args:
    pretrained: microsoft/swin-base-patch4-window7-224
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.SwinEncoder
          init_args: {transferable: []}
        decoders:
          segmentation:
            class_path: comicmtl.models.SwinDecoder
            init_args: {outputs: 134}
          depth:
            class_path: comicmtl.models.SwinDecoder
            init_args: {outputs: 1}
    losses:
      segmentation: {class_path: comicmtl.losses.SegmentationLoss}
      depth: {class_path: comicmtl.losses.RotateLoss}
data:
  class_path: comicmtl.training.PaperDataModule
  init_args: {batch_size: 8, comics: null}

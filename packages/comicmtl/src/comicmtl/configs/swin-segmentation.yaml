# Table 1's single-task Swin baseline, for segmentation.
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
    losses:
      segmentation: {class_path: comicmtl.losses.SegmentationLoss}
data:
  class_path: comicmtl.training.PaperDataModule
  init_args: {batch_size: 8, comics: null}

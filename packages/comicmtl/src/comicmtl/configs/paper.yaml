# The paper's model: Swin-B, transferable attention and GradNorm. Add --model.translator FILE from `dunit`.
seed_everything: 0
trainer: {max_steps: 100000, max_epochs: -1, num_sanity_val_steps: 0}
model:
  class_path: comicmtl.training.PaperModule
  init_args:
    pretrained: microsoft/swin-base-patch4-window7-224
    lr: 5.0e-5
    warmup_steps: 2000
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.SwinEncoder
          init_args: {transferable: [-1]}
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
  init_args: {batch_size: 8}

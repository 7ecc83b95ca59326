# The recipe of the shipped weights: light decoders on frozen DINOv2-small, trained on synthetic pages.
seed_everything: 0
trainer:
  max_steps: 3000
  max_epochs: -1
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
model:
  class_path: comicmtl.training.MultitaskModule
  init_args:
    lr: 0.002
    muon: [encoder, decoders.layout, decoders.depth, decoders.segmentation.enlarge]
    network:
      class_path: comicmtl.models.MultitaskNetwork
      init_args:
        encoder:
          class_path: comicmtl.models.DinoEncoder
        decoders:
          segmentation:
            class_path: comicmtl.models.DenseDecoder
            init_args: {outputs: 134, tokens: 384, width: 384, dropout: 0.3, context: true}
          depth:
            class_path: comicmtl.models.DenseDecoder
            init_args: {outputs: 1, tokens: 1152, width: 96, blocks: 1, dropout: 0.2}
          layout:
            class_path: comicmtl.models.LayoutDecoder
    losses:
      segmentation:
        class_path: comicmtl.losses.SegmentationLoss
        init_args: {weight: 0.5, balance: 0.5, smoothing: 0.02, person: 2.0}
      depth:
        class_path: comicmtl.losses.RankingLoss
      layout:
        class_path: comicmtl.losses.LayoutLoss
data:
  class_path: comicmtl.training.ComicDataModule
  init_args:
    hold_out: [frame_0068, frame_0090]

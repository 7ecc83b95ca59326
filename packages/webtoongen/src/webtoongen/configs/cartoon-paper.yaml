# CartoonGAN at its published size and weights, with VGG19's conv4_4:
#   webtoongen fit --config cartoon-paper --data.photos DIR --data.drawings DIR
model:
  class_path: webtoongen.training.CartoonModule
  init_args:
    width: 64
    blocks: 8
    vgg: timm/vgg19.tv_in1k
    warmup: 0.05
    lr: 0.0002
    betas: [0.5, 0.999]
    loss_weights: {content: 10.0}
data:
  class_path: webtoongen.training.CartoonData
  init_args:
    crop: 256
    batch_size: 8
trainer:
  max_epochs: 200
  benchmark: true
  num_sanity_val_steps: 0

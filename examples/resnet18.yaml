doc: ResNet-18 in inference. Its flat names are torchvision's, so `--params` takes that model's state_dict unchanged.
import: [nn]
dims: {Planes: 64, Classes: 1000}
components:
  basic_block:
    doc: Two 3 by 3 convolutions, added to the input or to its projection.
    args:
      - x: input T[B, C, H, W]
      - planes: param i64
      - stride: param i64 = 1
      - y: output T[B, planes, (H - 1) // stride + 1, (W - 1) // stride + 1]
    body:
      - conv1: h = nn.Conv2d(x, planes, 3, stride, padding=1, use_bias=false)
      - bn1: h = nn.BatchNorm2d(h)
      - conv2: h = nn.Conv2d(nn.relu(h), planes, 3, padding=1, use_bias=false)
      - bn2: h = nn.BatchNorm2d(h)
      - if: stride == 1 and C == planes
        then:
          - y = nn.relu(h + x)
        else:
          - downsample0: shortcut = nn.Conv2d(x, planes, 1, stride, use_bias=false)
          - downsample1: shortcut = nn.BatchNorm2d(shortcut)
          - y = nn.relu(h + shortcut)

  main:
    doc: The class scores of normalised RGB images.
    args:
      - image: input f32[Batch, 3, Height, Width]
      - logit: output f32[Batch, Classes]
    locals:
      - features: f32[Batch, 8 * Planes]
    body:
      - conv1: h = nn.Conv2d(image, Planes, 7, stride=2, padding=3, use_bias=false)
      - bn1: h = nn.BatchNorm2d(h)
      - h = nn.max_pool(nn.relu(h), 3, stride=2, padding=1)
      - layer10: h = basic_block(h, Planes)
      - layer11: h = basic_block(h, Planes)
      - layer20: h = basic_block(h, 2 * Planes, stride=2)
      - layer21: h = basic_block(h, 2 * Planes)
      - layer30: h = basic_block(h, 4 * Planes, stride=2)
      - layer31: h = basic_block(h, 4 * Planes)
      - layer40: h = basic_block(h, 8 * Planes, stride=2)
      - layer41: h = basic_block(h, 8 * Planes)
      - features = nn.global_avg_pool(h)
      - fc: logit = nn.Linear(features, Classes)

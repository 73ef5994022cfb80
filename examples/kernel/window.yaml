components:
  weights:
    args:
      - w: output f32[3]
    body:
      - w = [0.25, 0.5, 0.25]

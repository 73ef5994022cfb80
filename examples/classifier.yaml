doc: A two-layer classifier made of library layers. Translated to PyTorch or JAX, it can be trained.
import: [linalg, nn]
dims: {Hidden: 16, Classes: 5}
components:
  main:
    doc: The probability of each class, and the two likeliest classes.
    args:
      - x: input f32[Batch, Features]
      - probability: output f32[Batch, Classes]
      - likeliest: output i64[Batch, 2]
    locals:
      - h: f32[Batch, Hidden]
    body:
      - fc1: h = nn.Linear(x, Hidden)
      - fc2: logit = nn.Linear(nn.relu(h), Classes)
      - probability = nn.softmax(logit)
      - _, likeliest = linalg.topk(logit, 2)

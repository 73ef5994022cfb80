import: [ml]
components:
  main:
    doc: Trains a logistic regression with Adam, on one mini-batch each run.
    args:
      - x: input f32[Batch, Features]
      - label: input bool[Batch]
      - w: state f32[Features]
      - b: state f32
      - loss: output f32
    body:
      - loss, grad_w, grad_b = ml.logistic_regression(x, label, w, b, l2=0.01)
      - ml.adam(w, grad_w, lr=0.1)
      - ml.adam(b, grad_b, lr=0.1)

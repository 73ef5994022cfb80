import numpy as np


def case(rng):
    steps, batch, features, classes = 3, 9, 4, 3
    x = rng.normal(size=(steps, batch, features)).astype(np.float32)
    label = rng.integers(classes, size=(steps, batch), dtype=np.int64)
    w, b, loss = np.zeros((features, classes)), np.zeros(classes), []
    for rows, wanted in zip(x, label, strict=True):
        chance = np.exp(rows @ w + b)
        chance /= chance.sum(axis=1, keepdims=True)
        loss.append(-np.log(chance[np.arange(batch), wanted]).mean())
        error = chance - np.eye(classes)[wanted]
        w, b = w - 0.5 * rows.T @ error / batch, b - 0.5 * error.mean(axis=0)
    return {
        "steps": steps,
        "inputs": {"x": x, "label": label},
        "expected": {
            name: np.array(value, np.float32) for name, value in {"loss": loss, "w": w, "b": b}.items()
        },
    }

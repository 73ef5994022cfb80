import numpy as np
from scipy.special import expit


def case(rng):
    steps, features = 6, 4
    x = rng.normal(size=(steps, 9, features)).astype(np.float32)
    label = x @ rng.normal(size=features) > 0.2
    theta, first, second = np.zeros((3, features + 1))
    losses = []
    for t, (batch, truth) in enumerate(zip(x, label), 1):
        rows, w = np.column_stack([batch, np.ones(len(batch))]), np.append(theta[:-1], 0)
        chance = expit(rows @ theta)
        losses.append(-np.log(np.where(truth, chance, 1 - chance)).mean() + 0.005 * w @ w)
        grad = (chance - truth) @ rows / len(rows) + 0.01 * w
        first, second = 0.9 * first + 0.1 * grad, 0.999 * second + 0.001 * grad**2
        theta = theta - 0.1 * first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8)
    return {
        "steps": steps,
        "dims": {"Features": features},
        "inputs": {"x": x, "label": label},
        "expected": {"loss": np.float32(losses), "w": np.float32(theta[:-1]), "b": np.float32(theta[-1])},
    }

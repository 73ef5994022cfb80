import numpy as np
from scipy.special import softmax


def case(rng):
    shapes = {"fc1/weight": (16, 7), "fc1/bias": 16, "fc2/weight": (5, 16), "fc2/bias": 5}
    params = {name: rng.normal(scale=0.4, size=shape).astype(np.float32) for name, shape in shapes.items()}
    x = rng.normal(size=(6, 7)).astype(np.float32)
    h = (x.astype(float) @ params["fc1/weight"].T + params["fc1/bias"]).clip(0)
    logit = h @ params["fc2/weight"].T + params["fc2/bias"]
    expected = {
        "probability": softmax(logit, axis=1).astype(np.float32),
        "likeliest": np.argsort(-logit)[:, :2],
    }
    return {"params": params, "inputs": {"x": x}, "expected": expected}

import numpy as np


def case(rng):
    steps, dt = 8, 0.1
    seen = (np.outer(np.arange(steps), [0.3, -0.1]) + rng.normal(scale=0.5, size=(steps, 2))).astype(
        np.float32
    )
    f, h = np.eye(4) + dt * np.eye(4, k=2), np.eye(2, 4)
    push = 2 * np.vstack([dt**2 / 2 * np.eye(2), dt * np.eye(2)])
    x, p, track = np.zeros(4), np.eye(4), []
    for z in seen:
        x, p = f @ x, f @ p @ f.T + push @ push.T
        gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + 0.25 * np.eye(2))
        x, p = x + gain @ (z - h @ x), p - gain @ h @ p
        track.append(x)
    position, velocity = np.hsplit(np.float32(track), 2)
    return {
        "steps": steps,
        "inputs": {"seen": seen},
        "expected": {"position": position, "velocity": velocity},
    }

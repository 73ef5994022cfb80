import numpy as np
import scipy.optimize
import scipy.signal

from .case import STEPS, State, Stream, case, normal


def pid(error):
    """With kp 2, ki 3, kd 0.5, dt 0.25 and no limits."""
    return 2 * error + 0.75 * error.cumsum(0) + 2 * np.diff(error, axis=0, prepend=error[:1])


def mpc(starts, a, b, q, r, low, high, goal):
    """As bounded least squares over 4 steps, for diagonal costs."""

    def residuals(plan, x):
        commands = np.vstack([plan.reshape(4, -1), np.zeros(b.shape[1])])
        states = scipy.signal.dlsim((a, b, np.eye(len(a)), 0 * b, 1), commands, x0=x)[2]
        return np.append((states[1:] - goal) @ np.sqrt(q), commands[:-1] @ np.sqrt(r))

    def plan(x):
        size = 4 * b.shape[1]
        rest = residuals(np.zeros(size), x)
        effect = np.transpose([residuals(unit, x) - rest for unit in np.eye(size)])
        return scipy.optimize.lsq_linear(effect, -rest, np.tile([low, high], 4), "bvls").x.reshape(4, -1)

    return np.array([plan(x) for x in starts])


def predicted(x, p, f, q):
    return f @ x, f @ p @ f.T + q


def corrected(x, p, z, h, r):
    """In information form, which shares no step with the library's."""
    inv = np.linalg.inv
    after = inv(inv(p) + h.T @ inv(r) @ h)
    return after @ (inv(p) @ x + h.T @ inv(r) @ z), after


def controllers(rng):
    yield case("control.pid({}, 2, 3, 0.5, 0.25)", pid, normal(rng, STEPS, 4).view(Stream))
    # An integral that had wound up to 10 would keep the last command at its limit.
    error = np.array([5, 5, -0.25]).view(Stream)
    yield case("control.pid({}, 1, 1, low=-1, high=1)", lambda _: np.array([1, 1, -0.5]), error)

    f, h, z = np.eye(3) + normal(rng, 3, 3) / 4, normal(rng, 2, 3), normal(rng, STEPS, 2).view(Stream)
    q, r = np.eye(3) + 0.25, np.eye(2) - 0.25
    limit = np.full(2, 0.25)
    costs = np.diag([1.0, 2, 3]), 4 * np.eye(2), -limit, limit, np.full(3, 0.5)
    starts = normal(rng, STEPS, 3).view(Stream)
    yield case("control.mpc({}, {}, {}, {}, {}, 4, {}, {}, {})", mpc, starts, f / 2, h.T / 2, *costs)

    def kalman(zs, f, h, q, r):
        beliefs = [(np.zeros(3), np.eye(3))]
        for z in zs:
            beliefs.append(corrected(*predicted(*beliefs[-1], f, q), z, h, r))
        return np.array([x for x, _ in beliefs[1:]])

    def predict(x, p, f, q, drives):
        for drive in drives:
            x, p = predicted(x, p, f, q)
            x += drive
        return x, p

    def update(x, p, zs, h, r):
        for z in zs:
            x, p = corrected(x, p, z, h, r)
        return x, p

    belief = normal(rng, 3).view(State), (2 * q).view(State)
    yield case("control.kalman({}, {}, {}, {}, {})", kalman, z, f, h, q, r)
    yield case(
        "control.kalman_predict({}, {}, {}, {}, {})",
        predict,
        *belief,
        f,
        q,
        normal(rng, STEPS, 3).view(Stream),
    )
    yield case("control.kalman_update({}, {}, {}, {}, {})", update, *belief, z, h, r)

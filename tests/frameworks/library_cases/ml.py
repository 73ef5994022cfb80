from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from scipy.cluster.vq import kmeans2, vq

from .case import STEPS, State, Stream, case, normal, torch_case


def ridge(x, target):
    """With alpha 4, as more rows of an ordinary problem."""
    rows = np.block([[x, np.ones((len(x), 1))], [2 * np.eye(x.shape[1], x.shape[1] + 1)]])
    solution = np.linalg.lstsq(rows, np.append(target, np.zeros(x.shape[1])))[0]
    return solution[:-1], solution[-1]


def differentiated(loss_of, x, target, w, b):
    loss = loss_of(x @ w.requires_grad_() + b.requires_grad_(), target.double()) + 0.25 * (w @ w) / 2
    return loss, *torch.autograd.grad(loss, [w, b])


def nearest(x, centres):
    cluster, distance = vq(x, centres)
    return cluster.astype(np.int64), distance**2


def kmeans(x, start):
    """The last centre is far from every point."""
    centres = np.vstack([kmeans2(x, start[:-1], 3, minit="matrix")[0], start[-1]])
    cluster, distance = nearest(x, centres)
    return centres, cluster, distance.sum()


def models(rng):
    x, target, w, b = normal(rng, 20, 3), normal(rng, 20), normal(rng, 3), normal(rng)
    yield case("ml.least_squares({}, {}, 4)", ridge, x + 2, target)
    for name, loss, wanted in (
        ("linear_regression", F.mse_loss, target),
        ("logistic_regression", F.binary_cross_entropy_with_logits, target > 0),
        ("svm", lambda score, label: F.relu(1 - (2 * label - 1) * score).mean(), target > 0),
    ):
        yield torch_case(
            f"ml.{name}({{}}, {{}}, {{}}, {{}}, 0.25)", partial(differentiated, loss), x, wanted, w, b
        )
    yield case("ml.nearest({}, {})", nearest, x, normal(rng, 4, 3))
    yield case("ml.kmeans({}, {}, 3)", kmeans, x, np.vstack([x[:3], [8, 8, 8]]))


def optimisers(rng):
    def trained(call, kind, **options):
        def train(w, grads):
            optimiser = kind([w], lr=0.1, **options)
            for w.grad in grads:
                optimiser.step()
            return w

        return torch_case(call, train, normal(rng, 2, 3).view(State), normal(rng, STEPS, 2, 3).view(Stream))

    optim = torch.optim
    yield trained("ml.sgd({}, {}, 0.1)", optim.SGD)
    yield trained("ml.sgd({}, {}, 0.1, 0.9, 0.2)", optim.SGD, momentum=0.9, weight_decay=0.2)
    yield trained("ml.sgd({}, {}, 0.1, 0.9, nesterov=true)", optim.SGD, momentum=0.9, nesterov=True)
    yield trained("ml.adam({}, {}, 0.1, weight_decay=0.2)", optim.Adam, weight_decay=0.2)
    yield trained(
        "ml.adam({}, {}, 0.1, 0, 0.9, 0.01, 0.2, true)",
        optim.AdamW,
        betas=(0.0, 0.9),
        eps=0.01,
        weight_decay=0.2,
    )

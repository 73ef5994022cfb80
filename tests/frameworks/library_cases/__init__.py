"""Calls of every component of the standard library, with what PyTorch, SciPy or NumPy gives for them."""

from . import arrays, control, dsp, linalg, ml, nn

GROUPS = {
    "arrays": arrays.rearranging,
    "convolutions": nn.convolutions,
    "pooling": nn.pooling,
    "norms": nn.norms,
    "activations": nn.activations,
    "sequences": nn.sequences,
    "losses": nn.losses,
    "layers": nn.layers,
    "solvers": linalg.solvers,
    "complex_solvers": linalg.complex_solvers,
    "ordering": linalg.ordering,
    "filters": dsp.filters,
    "signals": dsp.signals,
    "fourier": dsp.fourier,
    "models": ml.models,
    "optimisers": ml.optimisers,
    "controllers": control.controllers,
}

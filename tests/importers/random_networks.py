"""Seeded networks whose layers and sizes reach the cpp target's passes and schedules together."""

import numpy as np
from onnx_models import ints, model, node

CHANNELS = [1, 3, 5, 8, 16, 17, 24, 32, 40, 64, 72]


class Network:
    """Grows from one input. `tensors` has the shape of each result so far, and the last is the head."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants, self.tensors = [], {}, {}
        self.head = "x"

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    @property
    def shape(self):
        return self.tensors[self.head]

    def constant(self, value):
        name = f"c{len(self.constants)}"
        self.constants[name] = value if isinstance(value, np.ndarray) else np.float32(value)
        return name

    def weights(self, *shape, fan_in=1):
        return self.constant((self.random.standard_normal(shape) / np.sqrt(fan_in)).astype(np.float32))

    def aside(self, operator, *inputs, **attributes):
        self.nodes.append(node(operator, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def add(self, operator, *inputs, shape=None, **attributes):
        shape = list(shape or self.shape)
        self.head = self.aside(operator, self.head, *inputs, **attributes)
        self.tensors[self.head] = shape

    def activation(self):
        operator = self.pick("Relu", "Clip", "Sigmoid", "Tanh", "HardSwish", "Gelu", "LeakyRelu", "Swish")
        if operator == "Swish":
            self.add("Mul", self.aside("Sigmoid", self.head))
        else:
            self.add(operator, *([self.constant(0), self.constant(6)] if operator == "Clip" else []))

    def shortcut(self):
        alike = [name for name, shape in self.tensors.items() if shape == self.shape]
        self.add(self.pick("Add", "Add", "Sub", "Max"), self.pick(*alike))

    def model(self, open_axes):
        inputs = {"x": self.random.standard_normal(self.tensors["x"]).astype(np.float32)}
        declared = [open_axes.get(axis, size) for axis, size in enumerate(self.tensors["x"])]
        outputs = dict.fromkeys([self.head, self.pick(self.head, self.pick(*list(self.tensors)[1:]))])
        return model(self.nodes, inputs, self.constants, outputs=outputs, shapes={"x": declared}), inputs


class ImageNetwork(Network):
    def window(self, sizes, dilations):
        """The attributes of a window that fits, and the sizes of its result."""
        axes = self.shape[2:]
        size, stride = self.pick(*sizes), self.pick(1, 1, 1, 2, 3)
        kernel = [min(self.pick(size, size, size, 1), axis) for axis in axes]
        dilation = self.pick(*dilations) if 2 * size <= min(axes) else 1
        spans = [(taps - 1) * dilation + 1 for taps in kernel]
        is_same = self.pick(True, True, False)
        pads = [taps // 2 if is_same else self.pick(0, taps // 2) for taps in kernel * 2]
        result = [
            (axis + pads[n] + pads[n + len(axes)] - spans[n]) // stride + 1 for n, axis in enumerate(axes)
        ]
        return {
            "kernel_shape": kernel,
            "pads": pads,
            "strides": [stride] * len(axes),
            "dilations": [dilation] * len(axes),
        }, result

    def convolution(self):
        batch, channels = self.shape[:2]
        groups = self.pick(1, 1, 1, channels, channels, 2 - channels % 2)
        filters = self.pick(channels, channels, groups * self.pick(*CHANNELS if groups <= 2 else (1, 2)))
        attributes, result = self.window([1, 3, 3, 3, 2, 5, 7], [1, 1, 1, 1, 1, 2])
        each = [channels // groups, *attributes["kernel_shape"]]
        inputs = [self.weights(filters, *each, fan_in=np.prod(each)), *self.pick([], [self.weights(filters)])]
        self.add("Conv", *inputs, shape=[batch, filters, *result], group=groups, **attributes)

    def transposed_convolution(self):
        batch, channels, *axes = self.shape
        filters, stride = self.pick(*CHANNELS), 1 if max(axes) > 20 else self.pick(1, 2)
        self.add(
            "ConvTranspose",
            self.weights(channels, filters, *[3] * len(axes), fan_in=9 * channels),
            shape=[batch, filters, *((axis - 1) * stride + 1 for axis in axes)],
            strides=[stride] * len(axes),
            pads=[1] * 2 * len(axes),
        )

    def pool(self):
        attributes, result = self.window([2, 3], [1])
        operator, more = self.pick(("MaxPool", {}), ("AveragePool", {"count_include_pad": self.pick(0, 1)}))
        if more and len(set(attributes["pads"])) > 1:
            more = {}  # ONNX Runtime departs from the standard's reference where it counts uneven padding.
        self.add(operator, shape=[*self.shape[:2], *result], **attributes, **more)

    def norm(self):
        channels = self.shape[1]
        statistics = [
            self.weights(channels),
            self.constant(self.random.uniform(0.5, 2, channels).astype("f")),
        ]
        self.add("BatchNormalization", self.weights(channels), self.weights(channels), *statistics)

    def gate(self):
        self.add("Mul", self.aside("Sigmoid", self.aside("GlobalAveragePool", self.head)))

    def concatenation(self):
        other = self.pick(*(name for name, shape in self.tensors.items() if shape[2:] == self.shape[2:]))
        self.add(
            "Concat",
            other,
            shape=[self.shape[0], self.shape[1] + self.tensors[other][1], *self.shape[2:]],
            axis=1,
        )

    def shuffle(self):
        batch, channels, *axes = self.shape
        if channels % 2 == 0:
            tail = list(range(3, len(axes) + 3))
            halves = self.aside("Reshape", self.head, self.constant(ints(batch, 2, channels // 2, *axes)))
            self.head = self.aside("Transpose", halves, perm=[0, 2, 1, *tail])
            self.add("Reshape", self.constant(ints(batch, channels, *axes)), shape=[batch, channels, *axes])

    def classifier(self):
        batch, features, classes = self.shape[0], int(np.prod(self.shape[1:])), self.pick(3, 10, 40)
        self.add("Flatten", shape=[batch, features])
        self.add("Gemm", self.weights(classes, features, fan_in=features), shape=[batch, classes], transB=1)

    def grow(self):
        axes = self.pick(*[[self.pick(7, 12, 14, 19, 28, 33) for _ in "hw"]] * 3, [self.pick(9, 64, 201)])
        self.tensors["x"] = [self.pick(1, 1, 2, 3), self.pick(*CHANNELS), *axes]
        open_axes = self.pick({}, {}, {}, {0: "N"}, {0: "N"}, {len(axes) + 1: "W"})
        layers = [self.convolution] * 4 + [self.activation, self.shortcut] * 2
        layers += [self.pool, self.norm, self.gate, self.concatenation, self.transposed_convolution]
        self.convolution()
        for _ in range(self.random.integers(3, 10)):
            self.pick(*layers, *([] if open_axes else [self.shuffle]))()
        if set(open_axes) <= {0} and self.pick(True, False, False):
            self.classifier()
        return self.model(open_axes)


class SequenceNetwork(Network):
    def projected(self, width):
        product = self.aside("MatMul", self.head, self.weights(self.shape[-1], width, fan_in=self.shape[-1]))
        return self.aside("Add", product, self.weights(width))

    def dense(self):
        shape = [*self.shape[:2], self.pick(self.shape[2], self.pick(*CHANNELS[2:], 200))]
        self.head = self.projected(shape[2])
        self.tensors[self.head] = shape

    def attention(self):
        heads, size = self.pick(1, 2, 3), self.pick(4, 16, 20, 32)
        split = self.constant(ints(0, 0, heads, size))
        query, key, value = (
            self.aside("Transpose", self.aside("Reshape", self.projected(heads * size), split), perm=order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        scores = self.aside("MatMul", self.aside("Mul", query, self.constant(size**-0.5)), key)
        if self.pick(True, False):
            scores = self.aside("Trilu", scores, upper=0)
        mixed = self.aside("MatMul", self.aside("Softmax", scores), value)
        shape, self.head = self.shape, self.aside("Transpose", mixed, perm=[0, 2, 1, 3])
        self.add("Reshape", self.constant(ints(0, 0, heads * size)), shape=[*shape[:2], heads * size])

    def norm(self):
        self.add("LayerNormalization", self.weights(self.shape[2]), self.weights(self.shape[2]))

    def softmax(self):
        self.add(self.pick("Softmax", "LogSoftmax"), axis=self.pick(1, 2))

    def centre(self):
        self.add(
            "Sub",
            self.aside(self.pick("ReduceMean", "ReduceMax"), self.head, self.constant(ints(self.pick(1, 2)))),
        )

    def mix_neighbours(self):
        shape, width = self.shape, self.shape[2]
        groups = self.pick(1, width)
        filters = self.weights(width, width // groups, 3, fan_in=3 * width // groups)
        lines = self.aside("Transpose", self.head, perm=[0, 2, 1])
        self.head = self.aside("Conv", lines, filters, pads=[2, 0], group=groups)
        self.add("Transpose", shape=shape, perm=[0, 2, 1])

    def grow(self):
        self.tensors["x"] = [
            self.pick(1, 1, 2, 3),
            self.pick(1, 2, 5, 16, 37, 70, 130),
            self.pick(*CHANNELS[2:]),
        ]
        layers = [self.dense, self.attention, self.activation, self.shortcut] * 2
        self.dense()
        for _ in range(self.random.integers(3, 8)):
            self.pick(*layers, self.norm, self.softmax, self.centre, self.mix_neighbours)()
        return self.model(self.pick({}, {}, {1: "L"}, {0: "N", 1: "L"}))


def random_network(seed):
    """A model and its inputs."""
    return (SequenceNetwork if seed % 3 == 0 else ImageNetwork)(seed).grow()

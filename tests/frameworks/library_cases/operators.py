"""For each target and group of cases, the framework's own operators that the translation must call."""

OPERATORS = {
    "numpy": {
        "arrays": "np.pad np.concatenate",
        "solvers": "np.linalg.norm np.linalg.solve np.linalg.inv np.linalg.det np.linalg.cholesky",
        "ordering": "np.cumsum np.sort np.argsort",
        "signals": "np.hanning np.hamming np.blackman np.bartlett",
        "fourier": "np.fft.fft np.fft.ifft np.fft.rfft np.fft.irfft",
    },
    "pytorch": {
        "arrays": "F.pad torch.cat",
        "convolutions": "F.linear F.embedding F.conv1d F.conv2d F.conv3d F.conv_transpose1d"
        " F.conv_transpose2d",
        "pooling": "F.max_pool1d F.max_pool2d F.max_pool3d F.avg_pool2d F.adaptive_avg_pool2d"
        " F.adaptive_max_pool2d",
        "norms": "F.batch_norm F.layer_norm F.rms_norm F.group_norm F.instance_norm",
        "activations": "F.relu F.relu6 F.leaky_relu F.prelu F.elu F.selu F.gelu torch.sigmoid F.logsigmoid"
        " F.softplus F.silu F.mish F.softsign F.hardsigmoid F.hardswish F.softmax"
        " F.log_softmax",
        "sequences": "F.scaled_dot_product_attention torch.lstm_cell torch.gru_cell torch.lstm torch.gru",
        "losses": "F.mse_loss F.l1_loss F.huber_loss F.binary_cross_entropy"
        " F.binary_cross_entropy_with_logits F.nll_loss F.cross_entropy",
        "layers": "F.linear F.embedding F.conv2d F.conv_transpose2d F.batch_norm F.layer_norm F.rms_norm"
        " F.group_norm F.scaled_dot_product_attention torch.lstm torch.gru",
        "solvers": "torch.linalg.vector_norm torch.linalg.solve torch.linalg.inv torch.linalg.det"
        " torch.linalg.cholesky torch.linalg.solve_triangular",
        "ordering": "torch.cumsum torch.sort torch.argsort",
        "signals": "torch.hann_window torch.hamming_window torch.blackman_window torch.bartlett_window",
        "fourier": "torch.fft.fft torch.fft.ifft torch.fft.rfft torch.fft.irfft",
    },
    "jax": {
        "arrays": "jnp.pad jnp.concatenate",
        "convolutions": "lax.conv_general_dilated jax.nn.one_hot",
        "pooling": "lax.reduce_window",
        "activations": "jax.nn.relu jax.nn.relu6 jax.nn.leaky_relu jax.nn.elu jax.nn.selu jax.nn.gelu"
        " jax.nn.sigmoid jax.nn.log_sigmoid jax.nn.softplus jax.nn.silu jax.nn.mish"
        " jax.nn.soft_sign jax.nn.hard_sigmoid jax.nn.hard_swish jax.nn.softmax"
        " jax.nn.log_softmax",
        "sequences": "jax.nn.dot_product_attention",
        "solvers": "jnp.linalg.norm jnp.linalg.solve jnp.linalg.inv jnp.linalg.det jnp.linalg.cholesky"
        " jax.scipy.linalg.solve_triangular",
        "ordering": "jnp.cumsum jnp.sort jnp.argsort",
        "signals": "jax.scipy.fft.dct jax.scipy.fft.idct",
        "fourier": "jnp.fft.fft jnp.fft.ifft jnp.fft.rfft jnp.fft.irfft",
    },
    "onnx": {
        "arrays": "Pad Concat Reshape Transpose",
        "convolutions": "Gemm Flatten Conv ConvTranspose",
        "pooling": "MaxPool AveragePool GlobalAveragePool",
        "norms": "BatchNormalization LayerNormalization InstanceNormalization",
        "activations": "Relu Clip LeakyRelu PRelu Elu Selu Gelu Sigmoid Softplus Mish Softsign HardSigmoid"
        " HardSwish Softmax LogSoftmax",
        "sequences": "LSTM GRU",
        "layers": "Conv ConvTranspose BatchNormalization LayerNormalization LSTM GRU",
        "solvers": "Det",
        "ordering": "CumSum TopK",
    },
    "tensorflow": {
        "arrays": "tf.pad tf.reshape tf.transpose",
        "convolutions": "tf.gather tf.nn.conv2d",
        "pooling": "tf.nn.max_pool2d tf.nn.avg_pool2d",
        "activations": "tf.nn.relu tf.nn.relu6 tf.nn.leaky_relu tf.nn.elu tf.nn.selu tf.nn.gelu tf.sigmoid"
        " tf.math.log_sigmoid tf.nn.softplus tf.nn.silu tf.nn.softsign tf.nn.softmax"
        " tf.nn.log_softmax",
        "solvers": "tf.linalg.solve tf.linalg.inv tf.linalg.det tf.linalg.cholesky"
        " tf.linalg.triangular_solve",
        "ordering": "tf.cumsum tf.argsort",
        "signals": "tf.signal.dct tf.signal.hann_window tf.signal.hamming_window",
        "fourier": "tf.signal.fft tf.signal.ifft tf.signal.rfft tf.signal.irfft",
    },
    "tvm": {
        "arrays": "R.reshape R.permute_dims",
        "convolutions": "R.nn.pad R.nn.conv1d R.nn.conv2d R.nn.conv3d R.nn.conv2d_transpose",
        "pooling": "R.nn.max_pool2d R.nn.avg_pool2d R.nn.adaptive_avg_pool2d",
        "norms": "R.nn.batch_norm",
        "activations": "R.nn.relu R.nn.leakyrelu R.nn.gelu R.sigmoid R.nn.silu R.nn.softmax R.nn.log_softmax",
        "ordering": "R.cumsum",
    },
}

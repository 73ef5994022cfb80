# Classical machine learning, optimisers, optional values, and the operators whose values hdfg cannot hold.
import: [array, onnx_ml]
ops:
  TfIdfVectorizer:
    - since: 9
      inputs: [X]
      attributes:
        mode: required
        pool_int64s: optional
        pool_strings: optional
        ngram_counts: required
        ngram_indexes: required
        min_gram_length: required
        max_gram_length: required
        max_skip_count: required
        weights: optional
      when: given(pool_int64s) and (mode == "TF" or mode == "IDF" or mode == "TFIDF")
      let:
        - counts = onnx_ml.count_ngrams(X, pool_int64s, ngram_counts, ngram_indexes, min_gram_length, max_gram_length,
            max_skip_count)
        - frequency = min(counts, 1) if mode == "IDF" else counts
      value: frequency * weights if mode != "TF" and given(weights) else frequency
    - &strings {refuse: hdfg has no tensors of strings}

  ai.onnx.ml.ArrayFeatureExtractor: {inputs: [X, Y], value: "onnx_ml.array_feature_extractor(X, Y)"}
  ai.onnx.ml.Binarizer: {inputs: [X], attributes: {threshold: 0.0}, value: "cast_like(X > threshold, X)"}
  ai.onnx.ml.Scaler: {inputs: [X], attributes: {offset: 0.0, scale: 1.0}, value: f32((X - offset) * scale)}
  ai.onnx.ml.Normalizer: {inputs: [X], attributes: {norm: '"MAX"'}, value: "onnx_ml.normalizer(X, norm=norm)"}
  ai.onnx.ml.Imputer:
    - &imputer
      inputs: [X]
      attributes:
        {imputed_value_floats: optional, imputed_value_int64s: optional, replaced_value_float: 0.0, replaced_value_int64: 0}
      when: given(imputed_value_int64s)
      value: imputed_value_int64s if X == replaced_value_int64 else X
    - <<: *imputer
      when: replaced_value_float == replaced_value_float
      value: imputed_value_floats if X == replaced_value_float else X
    - {<<: *imputer, when: "true", value: imputed_value_floats if isnan(X) else X}
  ai.onnx.ml.OneHotEncoder:
    - inputs: [X]
      attributes: {cats_int64s: optional, cats_strings: optional, zeros: 1}
      when: given(cats_int64s)
      value: onnx_ml.one_hot_encoder(X, cats_int64s, zeros=zeros != 0)
    - *strings
  ai.onnx.ml.LabelEncoder:
    - since: 2
      inputs: [X]
      attributes:
        {keys_floats: optional, keys_int64s: optional, keys_strings: optional, keys_tensor: optional,
         values_floats: optional, values_int64s: optional, values_strings: optional, values_tensor: optional,
         default_float: -0.0, default_int64: -1, default_string: optional, default_tensor: optional}
      let:
        - keys = keys_tensor if given(keys_tensor) else keys_floats if given(keys_floats) else keys_int64s
        - values = values_tensor if given(values_tensor) else values_floats if given(values_floats) else values_int64s
        - default = default_tensor[0] if given(default_tensor) else default_int64 if given(values_int64s) else default_float
            if given(values_floats) else cast_like(-0.0 if is_float(values) else -1, values)
      when: given(keys) and given(values)
      value: onnx_ml.label_encoder(X, keys, values, default)
    - *strings

  ai.onnx.ml.LinearRegressor:
    inputs: [X]
    attributes: {coefficients: required, intercepts: optional, targets: 1, post_transform: '"NONE"'}
    when: post_transform == "NONE"
    value: onnx_ml.linear_regressor(X, coefficients, targets, intercepts)
  ai.onnx.ml.LinearClassifier:
    - inputs: [X]
      attributes:
        {coefficients: required, intercepts: required, classlabels_ints: optional, classlabels_strings: optional,
         multi_class: 0, post_transform: '"NONE"'}
      when: >
        given(classlabels_ints) and len(classlabels_ints) == len(intercepts) > 1
        and any(post_transform == ["NONE", "SOFTMAX", "LOGISTIC"])
      value: onnx_ml.linear_classifier(X, coefficients, classlabels_ints, intercepts, transform=post_transform)
    - refuse: it needs integer labels, a score for each of them, and NONE, SOFTMAX or LOGISTIC as its post_transform
  ai.onnx.ml.TreeEnsemble:
    since: 5
    inputs: [X]
    attributes:
      {tree_roots: required, nodes_featureids: required, nodes_modes: required, nodes_splits: required,
       nodes_falsenodeids: required, nodes_truenodeids: required, nodes_falseleafs: required, nodes_trueleafs: required,
       nodes_missing_value_tracks_true: optional, nodes_hitrates: optional, membership_values: "[nan]",
       leaf_targetids: required, leaf_weights: required, n_targets: required, aggregate_function: 1, post_transform: 0}
    when: 0 <= aggregate_function <= 3 and 0 <= post_transform <= 2
    value: >
      onnx_ml.post_transform(
      onnx_ml.tree_ensemble(X, tree_roots, nodes_featureids, nodes_modes, nodes_splits,
      [nodes_falsenodeids, nodes_truenodeids], [nodes_falseleafs, nodes_trueleafs], leaf_targetids, leaf_weights, n_targets,
      membership_values, missing_holds=nodes_missing_value_tracks_true, op=["mean", "sum", "min", "max"][aggregate_function]),
      transform=["NONE", "SOFTMAX", "LOGISTIC"][post_transform])
  ai.onnx.ml.TreeEnsembleClassifier: &old_trees {refuse: "it is deprecated; export it as TreeEnsemble"}
  ai.onnx.ml.TreeEnsembleRegressor: *old_trees
  ai.onnx.ml.SVMClassifier: &support_vectors {refuse: hdfg has no component for support vector machines}
  ai.onnx.ml.SVMRegressor: *support_vectors
  ai.onnx.ml.FeatureVectorizer: {refuse: "hdfg has no component for it; export it as Concat"}

  # The inputs are each variable, then each gradient, and so on; so are the outputs.
  ai.onnx.preview.training.Adagrad:
    inputs: [R, T, ...rest]
    attributes: {decay_factor: 0.0, epsilon: 1e-6, norm_coefficient: 0.0}
    let: &one_statistic [count = len(rest) // 3, n = output_index % count]
    value: >
      onnx_ml.adagrad(R, T, ...rest[n::count], decay_factor=decay_factor, epsilon=epsilon,
      norm_coefficient=norm_coefficient)[output_index // count]
  ai.onnx.preview.training.Momentum:
    inputs: [R, T, ...rest]
    attributes: {alpha: required, beta: required, norm_coefficient: required, mode: required}
    let: *one_statistic
    when: mode == "standard" or mode == "nesterov"
    value: >
      onnx_ml.momentum(R, T, ...rest[n::count], alpha=alpha, beta=beta, norm_coefficient=norm_coefficient,
      nesterov=mode == "nesterov")[output_index // count]
  ai.onnx.preview.training.Adam:
    - inputs: [R, T, ...rest]
      attributes: {alpha: 0.9, beta: 0.999, epsilon: 1e-6, norm_coefficient: 0.0, norm_coefficient_post: 0.0}
      when: len(rest) == 4
      value: >
        onnx_ml.adam(R, T, ...rest, alpha=alpha, beta=beta, epsilon=epsilon, norm_coefficient=norm_coefficient,
        norm_coefficient_post=norm_coefficient_post)[output_index]
    # The standard's only test of that form was computed with an epsilon that its node does not state.
    - refuse: it updates several tensors; give each a node of its own
  ai.onnx.preview.training.Gradient: {refuse: "hdfg derives no gradients; export the backward pass as plain operators"}

  # A plain tensor is an optional value that is there.
  OptionalHasElement: {since: 15, inputs: [X], optional: [X], value: given(X)}
  OptionalGetElement: {since: 15, inputs: [X], value: X}
  Optional: {refuse: hdfg has no optional values}

  Bernoulli: &random {refuse: "its result is random; make the random numbers an input of the model"}
  Multinomial: *random
  RandomNormal: *random
  RandomNormalLike: *random
  RandomUniform: *random
  RandomUniformLike: *random

  ConcatFromSequence: &sequences {refuse: hdfg has no sequences of tensors}
  SequenceAt: *sequences
  SequenceConstruct: *sequences
  SequenceEmpty: *sequences
  SequenceErase: *sequences
  SequenceInsert: *sequences
  SequenceLength: *sequences
  SequenceMap: *sequences
  SplitToSequence: *sequences

  RegexFullMatch: *strings
  StringConcat: *strings
  StringNormalizer: *strings
  StringSplit: *strings
  ai.onnx.ml.CategoryMapper: *strings

  ai.onnx.ml.CastMap: &maps {refuse: "hdfg has no maps; export the model with tensors in their place"}
  ai.onnx.ml.DictVectorizer: *maps
  ai.onnx.ml.ZipMap: *maps

  ImageDecoder: {refuse: "hdfg decodes no image files; make the pixels an input of the model"}

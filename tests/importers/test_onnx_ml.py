"""ONNX's operators for classical machine learning."""

import numpy as np
import pytest
from onnx import numpy_helper
from onnx_models import floats, ints, node, refusal
from onnx_nodes import Call, Draw, Open, compare_calls


def ml(op, *operands, **attributes):
    return Call(f"ai.onnx.ml.{op}", *operands, **attributes)


def compare_ml(calls):
    compare_calls(calls, domains={"ai.onnx.ml": 5})


def test_features():
    x, counts = floats(4, 3), np.int64([[0, 2, 5], [0, 0, 0], [-1, 2, 2]])
    holed = np.where(x > 0, x, np.nan)
    compare_ml(
        [
            *(ml("ArrayFeatureExtractor", value, ints(2, 0)) for value in (Open(x), x[0], floats(2, 2, 3))),
            ml("Binarizer", x, threshold=0.25),
            *(
                ml("Scaler", value, offset=[1.0, 2, 3], scale=[0.5, 2, -1])
                for value in (x, counts, np.float64(x))
            ),
            *(
                ml("Normalizer", value, norm=norm)
                for value in (Open(x), x[0], counts)
                for norm in ("MAX", "L1", "L2")
            ),
            ml("Imputer", holed, imputed_value_floats=[1.0, 2, 3], replaced_value_float=np.nan),
            ml("Imputer", x.round(), imputed_value_floats=[7.0]),
            ml("Imputer", counts, imputed_value_int64s=[9], replaced_value_int64=2),
            ml("OneHotEncoder", Open(counts), cats_int64s=[5, 2]),
            ml("LabelEncoder", Open(counts), keys_int64s=[2, 0], values_floats=[0.5, 3], default_float=9.0),
            ml("LabelEncoder", holed, keys_floats=[np.nan], values_int64s=[4]),
        ]
    )


def test_linear_models():
    x, weights = floats(5, 3), floats(6).tolist()
    classifier = {"coefficients": weights, "intercepts": [0.5, -1], "classlabels_ints": [7, 3], "results": 2}
    compare_ml(
        [
            ml("LinearRegressor", Open(x), coefficients=weights, intercepts=[0.5, -1], targets=2),
            ml("LinearRegressor", x[0], coefficients=weights[:3]),
            *(
                ml("LinearClassifier", x, post_transform=name, **classifier)
                for name in ("NONE", "SOFTMAX", "LOGISTIC")
            ),
        ]
    )


def test_tree_ensembles():
    draw = Draw(0)
    x = np.float32(draw.rng.choice([-1, 0, 1, 2, np.nan], (40, 3)))
    trees = {
        "tree_roots": [0, 3, 6],
        "nodes_featureids": [0, 1, 2, 1, 2, 0, 2, 0],
        "nodes_modes": numpy_helper.from_array(np.uint8([0, 1, 6, 2, 3, 4, 6, 5])),
        "nodes_splits": numpy_helper.from_array(np.float32([0, 1, 0, 1, 0, 2, 0, 1])),
        "membership_values": numpy_helper.from_array(np.float32([1, 2, np.nan, -1, np.nan])),
        "nodes_missing_value_tracks_true": [1, 0, 0, 1, 0, 0, 0, 0],
        "nodes_truenodeids": [1, 0, 2, 4, 4, 6, 7, 9],
        "nodes_trueleafs": [0, 1, 1, 0, 1, 1, 0, 1],
        "nodes_falsenodeids": [2, 1, 3, 5, 5, 7, 8, 10],
        "nodes_falseleafs": [0, 1, 1, 0, 1, 1, 1, 1],
        "leaf_targetids": [draw.between(0, 1) for _ in range(11)],
        "leaf_weights": numpy_helper.from_array(floats(11)),
        "n_targets": 2,
    }
    calls = [ml("TreeEnsemble", Open(x), aggregate_function=n, **trees) for n in range(4)]

    compare_ml(calls)


def test_ngrams():
    x = np.random.default_rng(0).integers(3, size=(2, 20))
    pool = {
        "pool_int64s": [0, 2, 0, 1, 2, 2, 1, 0, 2],
        "ngram_counts": [0, 2, 6],
        "ngram_indexes": [3, 0, 4, 1, 2],
        "weights": [0.5, 2, 3, 4, 5],
    }
    compare_calls(
        Call(
            "TfIdfVectorizer",
            tokens,
            mode=mode,
            min_gram_length=low,
            max_gram_length=high,
            max_skip_count=skip,
            **pool,
        )
        for tokens in (Open(x), np.int32(x[0]))
        for mode, low, high, skip in (("TF", 1, 3, 2), ("IDF", 2, 2, 0), ("TFIDF", 1, 2, 30))
    )


@pytest.mark.parametrize(
    ("op", "reason"),
    [("RandomNormalLike", "random"), ("SequenceConstruct", "sequences"), ("ImageDecoder", "pixels")],
)
def test_a_refusal_gives_its_reason(op, reason):
    assert reason in refusal([node(op, ["x"], ["y"])], {"x": floats(2)})

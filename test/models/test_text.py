"""Trained models of language, exactly as they were exported, against ONNX Runtime."""

import numpy as np
import pytest

from benchmarks.matching import TOLERANCES, relative_error
from harness import check_model, compile_model, reference, run_program
from models.trained import trained

TOKENS = np.int64([[101, 2023, 2003, 2019, 2742, 6251, 1012, 102, 0, 0]])
SENTENCE = {"input_ids": TOKENS, "attention_mask": np.sign(TOKENS), "token_type_ids": 0 * TOKENS}


def test_minilm(precision):
    check_model(trained("minilm"), SENTENCE, "-shape", "input_ids=1x10", precision=precision)


def test_quantized_minilm(tmp_path):
    """It rounds its activations to bytes, so a last-bit difference at a tie moves the result.

    Of 20 sentences, ONNX Runtime's own results move on 4 when its optimiser is on, and on 4 or 5
    when LayerNorm's weights move by one ulp, by up to 0.14. So most must match, and none may move
    by half of what quantising costs.
    """
    model = trained("minilm-quantized")
    program = compile_model(model, tmp_path, "-shape", "input_ids=1x10")
    sentences = [TOKENS, *np.random.default_rng(0).integers(2000, 9000, (6, 1, 10))]
    errors = []
    for tokens in sentences:
        inputs = SENTENCE | {"input_ids": tokens}
        (ours,) = run_program(program, inputs).values()
        (theirs,) = reference(model, inputs).values()
        (plain,) = reference(trained("minilm"), inputs).values()
        errors.append(relative_error(ours, theirs))
        assert errors[-1] < 0.5 * relative_error(plain, theirs)
    assert np.median(errors) <= TOLERANCES["fp32"]


def padded(*tokens):
    ids = np.int64([[*tokens] + [0] * (12 - len(tokens))])
    return {"input_ids": ids, "attention_mask": np.sign(ids)}


@pytest.mark.slow
def test_distilgpt2(precision):
    inputs = padded(464, 2068, 7586, 21831, 18045, 625, 262, 16931, 3290, 13)
    check_model(trained("distilgpt2"), inputs, precision=precision)


@pytest.mark.slow
def test_t5_encoder(precision):
    inputs = padded(13959, 1566, 12, 2968, 10, 37, 629, 19, 1627, 1)
    check_model(trained("t5-encoder"), inputs, precision=precision)

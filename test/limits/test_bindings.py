"""Inputs that share a binding, as on the portable profile, cost no copies and little memory."""

import numpy as np

from harness import compile_model, make_model, nnc_json, noise


def inspect(model, folder, *flags):
    return nnc_json("inspect", compile_model(model, folder, "-device", "portable", *flags))


def test_the_arena_does_not_grow_with_blocks_that_an_early_result_scales(tmp_path):
    def arena(blocks):
        body = "".join(
            f"""a{n} = Conv(e, s{n})  b{n} = Conv(h{n}, w)  c{n} = Conv(b{n}, w)
                d{n} = Mul(c{n}, a{n})  h{n + 1} = Add(d{n}, h{n}) """
            for n in range(blocks)
        )
        text = f"g (float[1,8,64,64] h0, float[1,8,1,1] e) => (h{blocks}) {{ {body} }}"
        scales = {f"s{n}": noise(8, 8, 1, 1, seed=n) for n in range(blocks)}
        model = make_model(text, w=noise(8, 8, 1, 1), **scales)
        return inspect(model, tmp_path)["arena_bytes"]

    assert arena(16) < 1.1 * arena(4)


def test_dequantised_weights_are_not_stored(tmp_path):
    text = """g (float[4,512] x, float[4,512] gate, float[4,512] h) => (y) {
        u = Softmax(x)  w = DequantizeLinear(packed, scale)
        p = MatMul(u, w)  q = Mul(p, gate)  y = Add(q, h) }"""
    packed = (40 * noise(512, 512)).astype(np.int8)
    report = inspect(make_model(text, packed=packed, scale=abs(noise(512))), tmp_path)
    assert report["arena_bytes"] < packed.size


def test_attentions_that_share_keys_and_values_copy_nothing(tmp_path):
    orders = {"k": [0, 2, 3, 1], "v": [0, 2, 1, 3], "q": [0, 2, 1, 3], "r": [0, 2, 1, 3]}
    body = "".join(
        f"""{n}1 = MatMul({n}0, w)  {n}2 = Reshape({n}1, heads)
            {n} = Transpose<perm={order}>({n}2) """
        for n, order in orders.items()
    )
    body += "".join(
        f"""{n}3 = MatMul({n}, k)  {n}4 = Add({n}3, bias)
            {n}5 = Softmax({n}4)  {n}6 = MatMul({n}5, v) """
        for n in "qr"
    )
    inputs = ", ".join(f"float[1,40,16] {n}0" for n in orders)
    text = f"g ({inputs}, float[1,2,40,40] bias) => (q6, r6) {{ {body} }}"
    model = make_model(text, w=noise(16, 16), heads=[1, 40, 2, 8])
    dispatches = inspect(model, tmp_path, "-force", "attention.tiled")["dispatches"]
    assert "map.linear" not in [dispatch["kernel"] for dispatch in dispatches]

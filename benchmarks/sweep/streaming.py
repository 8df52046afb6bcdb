"""Cases that do little arithmetic for each byte.

A `large` or `odd` one moves about 256 MB. A `small` one is a layer of a network at a batch of one.
"""

from collections.abc import Iterator

import numpy as np
from onnx import TensorProto

from .case import Case, Input, Op, Scaled, Shape, Weight, w, x

SMALL = (1, 64, 56, 56)


def large(n: Scaled) -> Shape:
    return (n(32), 64, 128, 128)


def odd(n: Scaled) -> Shape:
    return (n(33), 61, 127, 131)


def elementwise(n: Scaled) -> Iterator[Case]:
    big, halved = large(n), (n(16), 64, 128, 128)
    yield Case("relu.small", Op("Relu", x(*SMALL)))
    yield Case("relu.large", Op("Relu", x(*big)), half=True)
    yield Case("relu.odd", Op("Relu", x(*odd(n))), half=True)
    yield Case("gelu.large", Op("Gelu", x(*big)), half=True)
    yield Case("sin.large", Op("Sin", x(*big)))
    yield Case("add.large", Op("Add", x(*halved), x(*halved)))
    yield Case("add.per_channel", Op("Add", x(*big), w(64, 1, 1)))
    yield Case("add.per_column.odd", Op("Add", x(n(33000), 1021), x(1021)))
    yield Case("mul.per_pixel", Op("Mul", x(*big), x(n(32), 1, 128, 128)))
    yield Case("mul.outer", Op("Mul", x(n(8192), 1), x(1, 8192)))
    yield Case("where.large", Op("Where", Input(halved, np.bool_, 2), x(*halved), x(*halved)))
    yield Case("greater.large", Op("Greater", x(*big), 0.5))
    yield Case("cast.to_fp16", Op("Cast", x(*big), to=TensorProto.FLOAT16))
    yield Case("cast.from_uint8", Op("Cast", Input(big, np.uint8), to=TensorProto.FLOAT))
    yield Case("add.int64", Op("Add", Input(halved, np.int64), 3))
    yield Case("quantize.large", Op("QuantizeLinear", x(*big), 1 / 32, np.int8(0)))


def reductions(n: Scaled) -> Iterator[Case]:
    maps, count = (n(64), 64, 128, 128), n(1 << 26)
    yield Case("sum.all", Op("ReduceMean", Op("Abs", x(count))), long_sums=True)
    yield Case("max.all.odd", Op("ReduceMax", x(count + 3)), half=True)
    yield Case("sum.rows_of_4", Op("ReduceSum", x(count // 4, 4), [1]))
    yield Case("sum.rows_of_49", Op("ReduceSum", x(count // 49, 49), [1]))
    yield Case("sum.rows_of_1024", Op("ReduceSum", x(n(65536), 1024), [1]), half=True)
    yield Case("sum.8_long_rows", Op("ReduceSum", x(8, count // 8), [1]), long_sums=True)
    yield Case("sum.columns_of_4", Op("ReduceSum", x(4, count // 4), [0]))
    yield Case("sum.columns_of_8192", Op("ReduceSum", x(n(8192), 8192), [0]), half=True)
    yield Case("max.3_long_columns", Op("ReduceMax", x(count // 3, 3), [0]))
    yield Case("mean.channels", Op("ReduceMean", x(*maps), [1]))
    yield Case("mean.height.odd", Op("ReduceMean", x(n(65), 61, 127, 131), [2]))
    yield Case("mean.all_but_channels", Op("ReduceMean", x(*maps), [0, 2, 3]))
    yield Case("mean.small", Op("ReduceMean", x(1, 197, 768), [2]))
    yield Case("argmax.classes", Op("ArgMax", x(n(65536), 1000), axis=1))
    yield Case("argmax.channels", Op("ArgMax", x(n(12), 21, 512, 512), axis=1))
    yield Case("argmax.all", Op("ArgMax", x(count)))
    yield Case("argmax.small", Op("ArgMax", x(1, 50257), axis=1))
    yield Case("global_average.large", Op("GlobalAveragePool", x(*maps)), half=True)
    yield Case("global_average.7x7", Op("GlobalAveragePool", x(n(640), 2048, 7, 7)))
    yield Case("global_average.small", Op("GlobalAveragePool", x(1, 32, 112, 112)))
    yield Case("global_max.3_channels", Op("GlobalMaxPool", x(1, 3, n(4096), 4096)))


def normalisations(n: Scaled) -> Iterator[Case]:
    def layer_norm(*shape: int) -> Op:
        return Op("LayerNormalization", x(*shape), w(shape[-1]), w(shape[-1]))

    def by_channel(kind: str, shape: Shape, **attributes: int) -> Op:
        return Op(kind, x(*shape), w(shape[1]), w(shape[1]), results=1, **attributes)

    big = large(n)
    yield Case("softmax.small", Op("Softmax", x(1, 1000)))
    yield Case("softmax.rows_of_2", Op("Softmax", x(n(1 << 24), 2)))
    yield Case("softmax.rows_of_197", Op("Softmax", x(n(170000), 197)))
    yield Case("softmax.rows_of_1024", Op("Softmax", x(n(32768), 1024)), half=True)
    yield Case("log_softmax.rows_of_50257", Op("LogSoftmax", x(n(640), 50257)))
    yield Case("softmax.channels", Op("Softmax", x(n(6), 21, 512, 512), axis=1))
    yield Case("softmax.columns", Op("Softmax", x(1024, n(32768)), axis=0))
    yield Case("layer_norm.small", layer_norm(1, 197, 768), half=True)
    yield Case("layer_norm.rows_of_96", layer_norm(n(350000), 96))
    yield Case("layer_norm.rows_of_768", layer_norm(n(43690), 768), half=True)
    yield Case("rms_norm.rows_of_4096", Op("RMSNormalization", x(n(8192), 4096), w(4096)))
    yield Case("instance_norm.large", by_channel("InstanceNormalization", big), half=True)
    one_picture = (1, 32, n(1080), 960)
    yield Case("instance_norm.one_picture", by_channel("InstanceNormalization", one_picture))
    yield Case("instance_norm.small", by_channel("InstanceNormalization", SMALL))
    yield Case(
        "group_norm.odd", by_channel("GroupNormalization", (n(32), 60, 127, 131), num_groups=4)
    )
    yield Case(
        "group_norm.small", by_channel("GroupNormalization", (1, 320, 64, 64), num_groups=32)
    )
    statistics = w(64), w(64), w(64), np.ones(64, np.float32)
    yield Case("batch_norm.large", Op("BatchNormalization", x(*big), *statistics))
    yield Case("l2_norm.channels", Op("LpNormalization", x(*big), axis=1))
    yield Case("lrn.large", Op("LRN", x(*big), size=5))


def pools(n: Scaled) -> Iterator[Case]:
    def pool(kind: str, shape: Shape, window: int, stride: int, pad: int = 0) -> Op:
        rank = len(shape) - 2
        geometry = {"kernel_shape": [window] * rank, "strides": [stride] * rank}
        return Op(kind, x(*shape), results=1, pads=[pad] * 2 * rank, **geometry)

    big = large(n)
    yield Case("max_pool.small", pool("MaxPool", (1, 64, 112, 112), 3, 2, 1))
    yield Case("max_pool.2x2", pool("MaxPool", (n(48), 64, 128, 128), 2, 2), half=True)
    yield Case("max_pool.3x3.odd", pool("MaxPool", odd(n), 3, 2, 1))
    yield Case("max_pool.13x13", pool("MaxPool", (n(12), 64, 128, 128), 13, 1, 6))
    yield Case("max_pool.13x13.small", pool("MaxPool", (1, 512, 20, 20), 13, 1, 6))
    yield Case("max_pool.3d", pool("MaxPool", (n(16), 32, 16, 64, 64), 2, 2))
    yield Case("average_pool.3x3", pool("AveragePool", big, 3, 1, 1))
    yield Case("average_pool.32x32", pool("AveragePool", (n(64), 64, 128, 128), 32, 32))
    yield Case("average_pool.1d", pool("AveragePool", (n(64), 64, 8000), 25, 4))


def movements(n: Scaled) -> Iterator[Case]:
    def transpose(shape: Shape, *order: int) -> Op:
        return Op("Transpose", x(*shape), perm=order)

    big, wide = large(n), (n(64), 64, 128, 128)
    yield Case("transpose.small", transpose((1, 197, 768), 0, 2, 1))
    yield Case("transpose.matrix", transpose((n(8192), 4096), 1, 0), half=True)
    yield Case("transpose.matrix.odd", transpose((n(8191), 4099), 1, 0))
    yield Case("transpose.to_channels_last", transpose(big, 0, 2, 3, 1), half=True)
    yield Case("transpose.rgb_to_planes", transpose((1, n(2880), 3840, 3), 0, 3, 1, 2))
    yield Case("transpose.heads", transpose((n(85), 512, 12, 64), 0, 2, 1, 3))
    yield Case("transpose.reverse_5d", transpose((n(31), 33, 32, 35, 29), 4, 3, 2, 1, 0))
    parts = [x(n(32), channels, 128, 128) for channels in (32, 19, 13)]
    yield Case("concat.channels", Op("Concat", *parts, axis=1), half=True)
    yield Case("concat.last.odd", Op("Concat", *(x(n(400000), k) for k in (4, 1, 80)), axis=1))
    yield Case("concat.40_inputs", Op("Concat", *(x(n(51), 16384) for _ in range(40)), axis=0))
    yield Case("split.last", Op("Split", x(n(14560), 2304), results=3, axis=1, num_outputs=3))
    yield Case("slice.crop", Op("Slice", x(*big), [3, 3], [-2, -2], [2, 3]), sparse=True)
    yield Case("slice.every_other", Op("Slice", x(*wide), [0], [128], [3], [2]))
    yield Case("slice.backwards", Op("Slice", x(*big), [-1], [-999], [3], [-1]))
    yield Case("pad.zeros", Op("Pad", x(*big), [0, 0, 1, 1] * 2))
    yield Case("pad.reflect.odd", Op("Pad", x(*odd(n)), [0, 0, 4, 4] * 2, mode="reflect"))
    yield Case("tile.large", Op("Tile", x(n(16), 64, 128, 128), [1, 1, 2, 2]))
    shuffle = Op("DepthToSpace", x(*big), blocksize=2, mode="CRD")
    yield Case("depth_to_space.large", shuffle, half=True)
    yield Case("space_to_depth.large", Op("SpaceToDepth", x(*big), blocksize=2))


def resampling(n: Scaled) -> Iterator[Case]:
    def resize(shape: Shape, factor: float, mode: str, antialias: int = 0) -> Op:
        scales = np.array([1, 1, factor, factor], np.float32)
        return Op("Resize", x(*shape), None, scales, mode=mode, antialias=antialias)

    source = (n(12), 64, 128, 128)
    yield Case("resize.small", resize((1, 128, 40, 40), 2, "linear"))
    yield Case("resize.nearest", resize(source, 2, "nearest"))
    yield Case("resize.linear", resize(source, 2, "linear"), half=True)
    yield Case("resize.linear.odd", resize((n(16), 21, 65, 65), 5.75, "linear"))
    yield Case("resize.cubic", resize((n(4), 64, 128, 128), 2, "cubic"))
    yield Case("resize.antialiased", resize((n(16), 3, 1080, 960), 0.25, "linear", 1))
    grid = Input((n(32), 128, 128, 2), factor=0.4)
    yield Case("grid_sample.large", Op("GridSample", x(*large(n)), grid))
    across, down = np.meshgrid(*[np.linspace(-1, 1, 128, dtype=np.float32)] * 2)
    turned = np.stack([across + down / 8, down - across / 8], axis=-1)
    yield Case("grid_sample.turned", Op("GridSample", x(*large(n)), np.stack([turned] * n(32))))


def indexing(n: Scaled) -> Iterator[Case]:
    def indices(limit: int, *shape: int, distinct: bool = False) -> Input:
        return Input(shape, np.int64, limit, distinct)

    rows = n(32768)
    embedding = Op("Gather", Weight((8000, 384)), indices(8000, 1, 128))
    yield Case("gather.small", embedding, sparse=True)
    table = Op("Gather", x(rows, 1024), indices(rows, rows, distinct=True))
    yield Case("gather.rows", table, half=True)
    columns = indices(1024, 1024, distinct=True)
    yield Case("gather.columns", Op("Gather", x(rows, 1024), columns, axis=1))
    elements = Op("GatherElements", x(n(16384), 1024), indices(1024, n(16384), 1024), axis=1)
    yield Case("gather_elements.large", elements)
    points = Op("GatherND", x(rows * 16, 64), indices(rows * 16, rows * 16, 1, distinct=True))
    yield Case("gather_nd.rows_of_64", points)
    places, updates = indices(rows, rows // 8, 1, distinct=True), x(rows // 8, 1024)
    yield Case("scatter_nd.rows", Op("ScatterND", x(rows, 1024), places, updates))
    one = indices(1024, 1, 1), x(1, 768)
    yield Case("scatter_nd.small", Op("ScatterND", x(1024, 768), *one))
    sums = x(rows, 1024), indices(1024, rows, 64), x(rows, 64)
    yield Case("scatter_elements.add", Op("ScatterElements", *sums, axis=1, reduction="add"))
    yield Case("one_hot.large", Op("OneHot", indices(1000, n(65536)), 1000, np.array([0, 1], "f")))


def scans(n: Scaled) -> Iterator[Case]:
    def top(k: int, *shape: int, axis: int = -1) -> Op:
        return Op("TopK", x(*shape), [k], results=2, axis=axis)

    yield Case("cumsum.small", Op("CumSum", x(1, 512), 1))
    yield Case("cumsum.rows", Op("CumSum", x(n(32768), 1024), 1))
    yield Case("cumsum.columns", Op("CumSum", x(1024, n(32768)), 0))
    yield Case("cumsum.one_row", Op("CumSum", Op("Abs", x(n(1 << 22))), 0), long_sums=True)
    yield Case("top5.small", top(5, 1, 1000))
    yield Case("top5.rows", top(5, n(32768), 1000))
    yield Case("top50.vocabulary", top(50, 1, max(50, n(50257))))
    yield Case("top300.boxes", top(300, 1, max(300, n(672000))))
    yield Case("top2.channels", top(2, n(6), 21, 512, 512, axis=1))
    yield Case("sort.rows", top(1024, n(4096), 1024))


FAMILIES = [elementwise, reductions, normalisations, pools, movements, resampling, indexing, scans]

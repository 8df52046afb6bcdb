import pytest

pytest.register_assert_rewrite("harness", "backends", "conformance", "importer", "kernels", "metal")

from backends import HostEvaluator, run_on_gpu  # noqa: E402


@pytest.fixture(autouse=True)
def unoptimised_lavapipe(request, monkeypatch):
    """Where tensors are small, lavapipe's optimiser costs more time than it saves."""
    if request.path.parent.name in ("conformance", "graphs", "importer", "kernels"):
        monkeypatch.setenv("GALLIVM_PERF", "nopt")


@pytest.fixture(params=["fp32", "fp16"])
def precision(request):
    """Runs a test once in each precision."""
    return request.param


@pytest.fixture(scope="session")
def run_on_host():
    """Runs a model on the host evaluator; see backends.py."""
    evaluator = HostEvaluator()
    yield evaluator
    evaluator.close()


@pytest.fixture(params=["host", "gpu"])
def run(request, run_on_host):
    """Runs a test once on the host evaluator and once on the GPU; `-k host` chooses the first."""
    return run_on_host if request.param == "host" else run_on_gpu

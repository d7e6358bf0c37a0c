"""A second torch device named `fake`, backed by host memory. It refuses mixed devices, and counts host syncs.

Importing this module makes `fake` the process's accelerator for good, so only a subprocess may import it.
"""

from collections import Counter
from contextlib import nullcontext

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

aten = torch.ops.aten
INDEXING_OPERATORS = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
SYNCHRONIZING_OPERATORS = {aten._local_scalar_dense, aten.item, aten.is_nonzero, aten.nonzero, aten.equal}
counts = Counter()


class BackendModule(_DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]

    def get_rng_state(self, *_):
        return torch.get_rng_state()

    def set_rng_state(self, *_):
        pass

    def device(self, *_):
        return nullcontext()


_setup_privateuseone_for_python_backend("fake", BackendModule())
torch.autograd.set_multithreading_enabled(False)
DEVICE = torch.device("fake", 0)


class FakeTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset(), "dtype": host.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, host.shape, device=DEVICE, **layout)
        tensor.host = host
        return tensor

    def __repr__(self):
        return f"FakeTensor({self.host})"

    def tolist(self):
        counts["syncs"] += 1
        return self.host.tolist()

    def data_ptr(self):
        return self.host.data_ptr()

    def untyped_storage(self):
        return self.host.untyped_storage()

    def __tensor_flatten__(self):
        return ["host"], None

    @staticmethod
    def __tensor_unflatten__(tensors, *_):
        return FakeTensor(tensors["host"])

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        kwargs, packet = kwargs or {}, operator.overloadpacket
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        check_devices(packet, args, tensors)
        target = kwargs.get("device") or next((each for each in args if isinstance(each, torch.device)), DEVICE)
        is_download = torch.device(target).type == "cpu" or (packet is aten.copy_ and not isinstance(args[0], cls))
        counts["syncs"] += is_download or packet in SYNCHRONIZING_OPERATORS or has_boolean_index(packet, args)
        with torch.inference_mode(False), torch.no_grad():
            if packet is aten.histc:  # CUDA accepts integers, and the CPU does not.
                args = (args[0].host.float(), *args[1:])
            result = operator(*tree_map(move_to_host, args), **tree_map(move_to_host, kwargs))
        if is_download:
            return result if packet is aten.copy_ else result.clone()
        return tree_map(lambda output: wrap_output(operator, output, tensors), result)


def check_devices(packet, args, tensors):
    """As on CUDA, host tensors are allowed as scalars, as indices and in copies."""
    on_host = [tensor for tensor in tensors if not isinstance(tensor, FakeTensor) and tensor.dim()]
    if packet in INDEXING_OPERATORS and isinstance(args[0], FakeTensor):
        on_host = [tensor for tensor in on_host if not any(tensor is index for index in args[1])]
    if on_host and packet not in (aten.copy_, aten._has_compatible_shallow_copy_type):
        raise RuntimeError(f"Expected all tensors to be on one device, but found fake:0 and cpu in {packet}")


def has_boolean_index(packet, args):
    return packet is aten.index and any(index is not None and index.dtype == torch.bool for index in args[1])


def move_to_host(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.host if isinstance(value, FakeTensor) else value


def wrap_output(operator, output, inputs):
    if not isinstance(output, torch.Tensor):
        return output
    if operator._schema.is_mutable:
        for tensor in inputs:
            if move_to_host(tensor) is output:
                return match_shape(tensor, output)
    with torch.inference_mode(inputs[0].is_inference()) if operator.is_view else nullcontext():
        return FakeTensor(output)


def match_shape(wrapper, host):
    """An `out=` argument may have been resized."""
    if wrapper.shape != host.shape:
        with torch._C._DisableTorchDispatch(), torch._C._PreserveDispatchKeyGuard():
            torch._C._set_meta_in_tls_dispatch_include(True)
            wrapper.resize_(host.shape)
    return wrapper


def build_factory(operator):
    def create_tensor(*args, **kwargs):
        with torch.inference_mode(False):
            host = operator(*args, **kwargs | {"device": "cpu"})
        return FakeTensor(host)

    return create_tensor


def copy_between_devices(source, target, non_blocking=False):
    counts["syncs"] += not isinstance(target, FakeTensor)
    move_to_host(target).copy_(move_to_host(source))
    return target


library = torch.library.Library("aten", "IMPL")
library.impl("_copy_from", copy_between_devices, "PrivateUse1")
for factory in (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.arange.default,
    aten.arange.start,
    aten.arange.start_step,
):
    library.impl(factory, build_factory(factory), "PrivateUse1")

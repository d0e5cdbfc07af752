"""Two ways of reading memory that kernels need, and numba lacks."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic


@intrinsic
def prefetch(_typing: Context, array: types.Array, index: types.Integer) -> tuple[Signature, Callable[..., None]]:
    """Start loading array.flat[index] into the cache."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> None:
        address = builder.bitcast(_element(context, builder, signature, values), cgutils.voidptr_t)
        for_reading = cgutils.int32_t(0)
        into_every_level = cgutils.int32_t(3)
        as_data = cgutils.int32_t(1)
        arguments = [address, for_reading, into_every_level, as_data]
        function_type = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), arguments)

    return types.void(array, index), generate


@intrinsic
def load_uint64(
    _typing: Context, data: types.Array, offset: types.Integer
) -> tuple[Signature, Callable[..., ir.Value]]:
    """The bytes data[offset : offset + 8] as one little-endian number, wherever they start."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        pointer_type = context.get_value_type(types.uint64).as_pointer()
        address = builder.bitcast(_element(context, builder, signature, values), pointer_type)
        return builder.load(address, align=1)

    return types.uint64(data, offset), generate


def _element(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> ir.Value:
    """The address that an array and an index stand for."""
    array, index = values
    first = context.make_array(signature.args[0])(context, builder, array).data
    return builder.gep(first, [index])

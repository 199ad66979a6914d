"""The machine code for ``probmodels.compiled.raw``."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from probmodels.compiled import raw

_I8, _I32, _I64, _I128 = map(ir.IntType, (8, 32, 64, 128))
_Emit = Callable[..., Any]


def _defines(twin: Callable[..., object], result: Any, arity: int) -> Callable[[_Emit], None]:
    """Lower calls of ``twin`` directly. An ``overload`` would cost a compilation of its own."""

    def define(emit: _Emit) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            answer = emit(builder, *operands)
            return context.get_dummy_value() if answer is None else answer

        typer = (lambda a, b: result) if arity == 2 else (lambda a, b, c: result)
        type_callable(twin)(lambda context: typer)
        lower_builtin(twin, *[types.Any] * arity)(lower)

    return define


def _address(builder: Any, data: Any, position: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), pointee.as_pointer())


@_defines(raw.load, types.int64, 3)
def _load(builder: Any, data: Any, position: Any, count: Any) -> Any:
    # The mask is read from a table: a branch on a word's length would often be mispredicted.
    masks = builder.module.globals.get("byte_masks") or cgutils.global_constant(
        builder.module, "byte_masks", cgutils.make_bytearray(b"\xff" * 16 + b"\x00" * 16)
    )
    window = builder.gep(masks, [_I64(0), builder.sub(_I64(16), count)])
    mask = builder.load(builder.bitcast(window, _I64.as_pointer()), align=1)
    return builder.and_(builder.load(_address(builder, data, position, _I64), align=1), mask)


@_defines(raw.store, types.none, 3)
def _store(builder: Any, data: Any, position: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, position, _I64), align=1)


@_defines(raw.mix, types.int64, 2)
def _mix(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _I128), builder.zext(b, _I128))
    return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)


@_defines(raw.prefetch, types.none, 2)
def _prefetch(builder: Any, data: Any, index: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_I8.as_pointer(), _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, into_every_cache, as_data = _I32(0), _I32(3), _I32(1)
    address = _address(builder, data, index, _I8)
    builder.call(function, [address, for_reading, into_every_cache, as_data])

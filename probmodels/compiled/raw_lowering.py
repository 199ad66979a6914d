"""The machine code for ``probmodels.compiled.raw``."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from probmodels.compiled import raw

_I8, _I32, _I64, _I128 = map(ir.IntType, (8, 32, 64, 128))
_BLOCK, _WORDS = ir.VectorType(_I8, raw.BLOCK), ir.VectorType(_I64, 4)
_Emit = Callable[..., Any]


def _defines(twin: Callable[..., object], result: Any) -> Callable[[_Emit], None]:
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

        type_callable(twin)(lambda context: wraps(twin)(lambda *args, **kwargs: result))
        lower_builtin(twin, types.VarArg(types.Any))(lower)

    return define


def _address(builder: Any, data: Any, position: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), pointee.as_pointer())


def _read(builder: Any, data: Any, position: Any, kind: Any) -> Any:
    return builder.load(_address(builder, data, position, kind), align=1)


@_defines(raw.mix, types.int64)
def _mix(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _I128), builder.zext(b, _I128))
    return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)


@_defines(raw.fingerprint, types.int64)
def _fingerprint(builder: Any, keys: Any, data: Any, position: Any, count: Any) -> Any:
    # The mask is read from a table: a branch on a word's length would often be mispredicted.
    table = builder.module.globals.get("byte_masks") or cgutils.global_constant(
        builder.module, "byte_masks", cgutils.make_bytearray(b"\xff" * raw.BLOCK + bytes(raw.BLOCK))
    )
    is_short = builder.icmp_unsigned("<", count, _I64(raw.BLOCK))
    skipped = builder.select(is_short, builder.sub(_I64(raw.BLOCK), count), _I64(0))
    mask = _read(builder, builder.bitcast(table, _I8.as_pointer()), skipped, _WORDS)
    block = builder.and_(_read(builder, data, position, _WORDS), mask)
    keyed = builder.xor(block, _read(builder, keys, _I64(0), _WORDS))
    halves = builder.and_(keyed, _WORDS(2**32 - 1)), builder.lshr(keyed, _WORDS(32))
    kind = ir.FunctionType(_I64, [_WORDS])
    total = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.add.v4i64")
    return builder.call(total, [builder.mul(*halves)])


@_defines(raw.agreement, types.int64)
def _agreement(builder: Any, first: Any, position: Any, second: Any, other: Any) -> Any:
    blocks = _read(builder, first, position, _BLOCK), _read(builder, second, other, _BLOCK)
    unequal = builder.bitcast(builder.icmp_unsigned("!=", *blocks), _I32)
    return builder.zext(builder.cttz(unequal, cgutils.false_bit), _I64)


@_defines(raw.copy, types.none)
def _copy(builder: Any, source: Any, start: Any, target: Any, position: Any) -> None:
    block = _read(builder, source, start, _BLOCK)
    builder.store(block, _address(builder, target, position, _BLOCK), align=1)


@_defines(raw.load, types.int64)
def _load(builder: Any, data: Any, position: Any) -> Any:
    return _read(builder, data, position, _I64)


@_defines(raw.store, types.none)
def _store(builder: Any, data: Any, position: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, position, _I64), align=1)


@_defines(raw.prefetch, types.none)
def _prefetch(builder: Any, data: Any, index: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_I8.as_pointer(), _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, into_every_cache, as_data = _I32(0), _I32(3), _I32(1)
    address = _address(builder, data, index, _I8)
    builder.call(function, [address, for_reading, into_every_cache, as_data])

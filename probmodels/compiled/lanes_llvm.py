"""The compiled form of ``lanes``: a vector type for Numba, which has none of its own."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from probmodels.compiled import lanes

_INDEX = ir.IntType(32)
_PAIR = types.UniTuple(types.float64, 2)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element = element
        self.width = width
        super().__init__(f"Lanes({element}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _define(
    function: object, typer: Callable[..., Any], *accepts: Any
) -> Callable[[Callable[..., Any]], None]:
    """Give ``function`` its result type by ``typer``, and the decorated code as its body."""

    def register(emit: Callable[..., Any]) -> None:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *(accepts or [types.VarArg(types.Any)]))(emit)

    return register


def _widened(element: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None  # Numba then asks again, with the literal value.
    element = types.unliteral(element)
    return element if width.literal_value == 1 else Lanes(element, width.literal_value)


def _cell(cells: Any) -> Any:
    return _PAIR if cells.dtype == types.complex128 else cells.dtype


def _address(context: Any, builder: Any, signature: Any, arguments: Any, held: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    at = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [at], inbounds=True), held.as_pointer())


@_define(
    lanes.load,
    lambda cells, at, width=None: _cell(cells) if width is None else _widened(_cell(cells), width),
)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    held = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, arguments, held), align=1)


@_define(lanes.store, lambda cells, at, value: types.none)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cell, kind, value = _cell(signature.args[0]), signature.args[2], arguments[2]
    if not isinstance(kind, Lanes):
        value = context.cast(builder, value, kind, cell)
    elif kind.element != cell:
        value = builder.trunc(value, context.get_value_type(Lanes(cell, kind.width)))
    builder.store(value, _address(context, builder, signature, arguments, value.type), align=1)
    return context.get_dummy_value()


@_define(lanes.spread, lambda value, width: _widened(value, width))
def _spread(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    if not isinstance(kind, Lanes):
        return arguments[0]
    blank = ir.Constant(context.get_value_type(kind), ir.Undefined)
    first = builder.insert_element(blank, arguments[0], _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, kind.width)(None))


@_define(lanes.choose, lambda condition, if_true, if_false: if_true)
def _choose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if_false = context.cast(builder, arguments[2], signature.args[2], signature.return_type)
    return builder.select(arguments[0], arguments[1], if_false)


@_define(lanes.any_lane, lambda condition: types.boolean)
def _any_lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bits = ir.IntType(getattr(signature.args[0], "width", 1))
    return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], bits), bits(0))


@_define(lanes.local, lambda cells, length: cells if _widened(cells.dtype, length) else None)
def _local(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, length = signature.args[0], signature.args[1].literal_value
    array = context.make_array(kind)(context, builder, arguments[0])
    if length:
        space = ir.ArrayType(context.get_data_type(kind.dtype), length)
        array.data = builder.bitcast(cgutils.alloca_once(builder, space), array.data.type)
        array.shape = cgutils.pack_array(builder, [context.get_constant(types.intp, length)])
    return array._getvalue()


@_define(lanes.power_of_two, lambda exponent: types.float64)
def _power_of_two(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    # Adding 2**52 leaves the biased exponent in the low bits, to be shifted into place.
    double, word = ir.DoubleType(), ir.IntType(64)
    biased = builder.bitcast(builder.fadd(arguments[0], double(2.0**52 + 1023)), word)
    return builder.bitcast(builder.shl(biased, word(52)), double)


def _lane_wise(operation: object, instruction: Callable[..., Any], compares: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        if isinstance(a, Lanes) and a == b:
            return Lanes(types.boolean, a.width) if compares else a
        return None

    @_define(operation, typer, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return instruction(builder, *arguments)


_lane_wise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_lane_wise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_lane_wise(operator.and_, lambda builder, a, b: builder.and_(a, b))
_lane_wise(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_lane_wise(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)
_lane_wise(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), compares=True)

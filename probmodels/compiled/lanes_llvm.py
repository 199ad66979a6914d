"""The compiled form of ``lanes``: a vector type for Numba, which has none of its own."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, models, register_model, type_callable

from probmodels.compiled import has_avx512, lanes

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)
# Added to a whole number, this leaves it in the low bits of the float, with an exponent's bias.
_BIAS = 2.0**52 + 1023
_CACHE_LINE = 64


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
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give ``function`` its result type by ``typer``, and the decorated code as its body."""

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *(accepts or [types.VarArg(types.Any)]))(emit)
        return emit

    return register


def _widened(kind: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None  # Numba then asks again, with the literal value.
    if isinstance(kind, types.BaseTuple):
        return types.UniTuple(_widened(types.float64, width), len(kind))
    kind = types.unliteral(kind)
    return kind if width.literal_value == 1 else Lanes(kind, width.literal_value)


def _cell(cells: Any) -> Any:
    return types.UniTuple(cells.dtype, 2) if cells.ndim == 2 else cells.dtype


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, held: Any) -> list[Any]:
    """Of a cell, or of each half of a pair."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    places = [context.cast(builder, arguments[1], signature.args[1], types.intp)]
    if signature.args[0].ndim == 2:
        places.append(builder.add(places[0], builder.extract_value(array.shape, 1)))
    pointers = (builder.gep(array.data, [at], inbounds=True) for at in places)
    return [builder.bitcast(pointer, held.as_pointer()) for pointer in pointers]


def _like(value: Any, element: Any) -> Any:
    """The LLVM type of ``element`` in as many lanes as ``value`` has."""
    is_vector = isinstance(value.type, ir.VectorType)
    return ir.VectorType(element, value.type.count) if is_vector else element


def _fitted(context: Any, builder: Any, vector: Any, cells: Any) -> Any:
    """Whole numbers in lanes as wide as the cells are."""
    held = _like(vector, context.get_value_type(cells.dtype))
    if held == vector.type:
        return vector
    is_narrower = held.element.width < vector.type.element.width
    return (builder.trunc if is_narrower else builder.sext)(vector, held)


def _broadcast(builder: Any, value: Any, held: Any) -> Any:
    if value.type == held:
        return value
    blank = ir.Constant(held, ir.Undefined)
    first = builder.insert_element(blank, value, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, held.count)(None))


@_define(
    lanes.load,
    lambda cells, at, width=None: _cell(cells) if width is None else _widened(_cell(cells), width),
)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, paired = signature.return_type, signature.args[0].ndim == 2
    held = context.get_value_type(kind.dtype if paired else kind)
    addresses = _addresses(context, builder, signature, arguments, held)
    parts = [builder.load(address, align=1) for address in addresses]
    return context.make_tuple(builder, kind, parts) if paired else parts[0]


@_define(lanes.store, lambda cells, at, value: types.none)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cells, kind, value = signature.args[0], signature.args[2], arguments[2]
    if cells.ndim == 2:
        parts = cgutils.unpack_tuple(builder, value)
    elif not isinstance(kind, Lanes):
        parts = [context.cast(builder, value, kind, cells.dtype)]
    else:
        parts = [_fitted(context, builder, value, cells)]
    addresses = _addresses(context, builder, signature, arguments, parts[0].type)
    for part, address in zip(parts, addresses, strict=True):
        builder.store(part, address, align=1)
    return context.get_dummy_value()


def _spread_type(value: Any, width: Any) -> Any:
    if isinstance(value, types.Integer):  # State numbers. Mask registers suit any size of lane.
        is_packed = getattr(width, "literal_value", 1) > 1 and has_avx512()
        value = types.int32 if is_packed else types.int64
    return _widened(value, width)


@_define(lanes.spread, _spread_type)
def _spread(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    if not isinstance(kind, types.BaseTuple):
        value = context.cast(
            builder, arguments[0], signature.args[0], getattr(kind, "element", kind)
        )
        return _broadcast(builder, value, context.get_value_type(kind))
    held, halves = context.get_value_type(kind.dtype), cgutils.unpack_tuple(builder, arguments[0])
    return context.make_tuple(builder, kind, [_broadcast(builder, half, held) for half in halves])


def _shuffled(builder: Any, first: Any, second: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(picks))(list(picks)))


def _tiled(cells: Any, count: Any, width: Any) -> Any:
    if not all(isinstance(size, types.IntegerLiteral) for size in (count, width)):
        return None
    return _widened(_cell(cells), types.literal(count.literal_value * width.literal_value))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    """A power of two of them, side by side."""
    if len(vectors) == 1:
        return vectors[0]
    first, second = (_joined(builder, half) for half in _parted(vectors, 2))
    return _shuffled(builder, first, second, range(2 * first.type.count))


def _parted(items: Any, count: int) -> list[Any]:
    size = len(items) // count
    return [items[first : first + size] for first in range(0, len(items), size)]


def _cut(builder: Any, vector: Any, count: int) -> list[Any]:
    parts = _parted(range(vector.type.count), count)
    return [_shuffled(builder, vector, vector, picks) for picks in parts]


@_define(lanes.spread_each, lambda cells, at, count, width: _tiled(cells, count, width))
def _spread_each(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    count, width = (size.literal_value for size in signature.args[2:])
    element = context.get_value_type(signature.args[0].dtype)
    (first,) = _addresses(context, builder, signature, arguments, element)
    cells = [builder.load(builder.gep(first, [_INDEX(at)])) for at in range(count)]
    if count == width == 1:
        return cells[0]
    return _joined(builder, [_broadcast(builder, c, ir.VectorType(element, width)) for c in cells])


def _places(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Where ``gather`` or ``scatter`` begins, for each slot."""
    rows = context.make_array(signature.args[1])(context, builder, arguments[1]).data
    stride, at = (
        context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (2, 3)
    )
    slots = range(signature.args[5].literal_value)
    numbers = (builder.load(builder.gep(rows, [_INDEX(slot)])) for slot in slots)
    return [builder.add(builder.mul(number, stride), at) for number in numbers]


def _rows(context: Any, builder: Any, kind: Any, cells: Any, places: Any, count: int) -> list[Any]:
    held = ir.VectorType(context.get_value_type(kind.dtype), count)
    reading = types.none(kind, types.intp)
    return [_addresses(context, builder, reading, [cells, place], held)[0] for place in places]


@_define(lanes.gather, lambda cells, rows, stride, at, count, slots: _tiled(cells, count, slots))
def _gather(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, places = signature.args[0], _places(context, builder, signature, arguments)
    count, slots = signature.args[4].literal_value, len(places)
    if slots == 1:
        loading = signature.return_type(kind, types.intp)
        return _load(context, builder, loading, [arguments[0], *places])
    rows = [
        builder.load(at, align=1)
        for at in _rows(context, builder, kind, arguments[0], places, count)
    ]
    vectors = _cut(builder, _joined(builder, rows), count)
    # Each round parts the even cells from the odd. LLVM makes poor code of one whole shuffle.
    for _ in range(count.bit_length() - 1):
        pairs = _parted(vectors, count // 2)
        vectors = [
            _shuffled(builder, a, b, range(odd, 2 * slots, 2)) for odd in (0, 1) for a, b in pairs
        ]
    return _joined(builder, vectors)


@_define(
    lanes.scatter,
    lambda cells, rows, stride, at, value, slots: _widened(cells.dtype, slots) and types.none,
)
def _scatter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, places = signature.args[0], _places(context, builder, signature, arguments)
    value, slots = arguments[4], len(places)
    if slots == 1:
        storing = types.none(kind, types.intp, signature.args[4])
        return _store(context, builder, storing, [arguments[0], *places, value])
    value = _fitted(context, builder, value, kind)
    count = value.type.count // slots
    vectors = _cut(builder, value, count)
    halves = _parted([lane // 2 + lane % 2 * slots for lane in range(2 * slots)], 2)
    for _ in range(count.bit_length() - 1):  # The rounds of ``gather``, undone.
        pairs = zip(*_parted(vectors, 2), strict=True)
        vectors = [_shuffled(builder, a, b, picks) for a, b in pairs for picks in halves]
    rows = _cut(builder, _joined(builder, vectors), slots)
    for row, at in zip(
        rows, _rows(context, builder, kind, arguments[0], places, count), strict=True
    ):
        builder.store(row, at, align=1)
    return context.get_dummy_value()


@_define(lanes.lane, lambda value, at: getattr(value, "element", value))
def _lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    is_vector = isinstance(signature.args[0], Lanes)
    return builder.extract_element(*arguments) if is_vector else arguments[0]


def _repeated_type(value: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    copies = count.literal_value
    return value if copies == 1 else Lanes(value.element, value.width * copies)


@_define(lanes.repeated, _repeated_type)
def _repeated(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row, copies = arguments[0], signature.args[1].literal_value
    return row if copies == 1 else _shuffled(builder, row, row, [*range(row.type.count)] * copies)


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
        space = ir.ArrayType(context.get_data_type(kind.dtype), kind.ndim * length)
        stack = cgutils.alloca_once(builder, space)
        stack.align = _CACHE_LINE
        array.data = builder.bitcast(stack, array.data.type)
        shape = [context.get_constant(types.intp, size) for size in (2, length)[-kind.ndim :]]
        array.shape = cgutils.pack_array(builder, shape)
    return impl_ret_borrowed(context, builder, kind, array._getvalue())


@_define(lanes.power_of_two, lambda exponent: exponent)
def _power_of_two(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (exponent,) = arguments
    floats, words, least = exponent.type, _like(exponent, _WORD), exponent.type(-1023.0)
    clamped = builder.select(builder.fcmp_ordered(">", exponent, least), exponent, least)
    biased = builder.bitcast(builder.fadd(clamped, floats(_BIAS)), words)
    return builder.bitcast(builder.shl(biased, words(52)), floats)


@_define(lanes.binary_exponent, lambda value: value)
def _binary_exponent(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (value,) = arguments
    floats, words = value.type, _like(value, _WORD)
    biased = builder.lshr(builder.bitcast(value, words), words(52))
    in_low_bits = builder.or_(biased, builder.bitcast(floats(2.0**52), words))
    return builder.fsub(builder.bitcast(in_low_bits, floats), floats(_BIAS))


def _lane_wise(operation: object, instruction: Callable[..., Any], compares: bool = False) -> None:
    """The second operand may be one number, which then serves every lane."""

    def typer(a: Any, b: Any) -> Any:
        if isinstance(a, Lanes) and b in (a, a.element):
            return Lanes(types.boolean, a.width) if compares else a
        return None

    @_define(operation, typer, Lanes, types.Any)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = arguments
        return instruction(builder, a, _broadcast(builder, b, a.type))


_lane_wise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_lane_wise(operator.sub, lambda builder, a, b: builder.fsub(a, b))
_lane_wise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_lane_wise(operator.and_, lambda builder, a, b: builder.and_(a, b))
_lane_wise(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_lane_wise(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)
_lane_wise(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), compares=True)

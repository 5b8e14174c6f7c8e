"""Explicit SIMD for numba: a value of WIDTH lanes, which LLVM maps to the processor's vector registers.

Operators work lane by lane. A plain number that meets lanes takes their type. The named functions also
take plain numbers alone, so one formula can serve both a single column and WIDTH of them, bit for bit.
Nothing here checks bounds or runs outside a kernel.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

WIDTH = 32
_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _element(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, Lanes) else kind


def _shaped(dtype: Any, *like: Any) -> Any:
    return Lanes(dtype) if any(isinstance(kind, Lanes) for kind in like) else dtype


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), kinds[0])


class _Call:
    """One call while it is being compiled."""

    def __init__(self, context: Any, builder: Any, call: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = call.args, call.return_type

    def argument(self, index: int, kind: Any) -> Any:
        """An argument as `kind`, repeated in every lane if need be."""
        if isinstance(self.kinds[index], Lanes):
            return self.values[index]
        value = self.context.cast(self.builder, self.values[index], self.kinds[index], _element(kind))
        if not isinstance(kind, Lanes):
            return value
        first = self.builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INDEX(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    def address(self, pointee: Any) -> Any:
        """The element of a contiguous array (argument 0) at a flat index (argument 1)."""
        data = self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0]).data
        element = self.builder.gep(data, [self.argument(1, types.intp)])
        return self.builder.bitcast(element, pointee.as_pointer())

    def native(self, kind: Any) -> Any:
        return self.context.get_value_type(kind)

    def llvm(self, name: str, *values: Any) -> Any:
        shape = ir.FunctionType(values[0].type, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, shape, name), values)


def _declare(function: Any, result: Callable[..., Any], emit: Callable[[_Call], Any], *patterns: Any) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, kinds: Any, keywords: Any) -> Any:
            kinds = [types.unliteral(kind) for kind in kinds]
            returned = result(*kinds)
            return None if returned is None else signature(returned, *kinds)

    infer_global(function, types.Function(Typing))
    for pattern in patterns:
        lower_builtin(function, *pattern)(lambda *parts: emit(_Call(*parts)))


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[[_Call], Any]], Any]:
    """Makes a function for kernels from the code that it emits. `result` gives its return type."""

    def declare(emit: Callable[[_Call], Any]) -> Any:
        _declare(emit, result, emit, [types.VarArg(types.Any)])
        return emit

    return declare


def _declare_operator(name: str, emit: Callable[[Any, Any, Any, Any], Any], compares: bool = False) -> None:
    def result(*kinds: Any) -> Any:
        if not isinstance(_common(*kinds), Lanes) or len({k for k in kinds if isinstance(k, Lanes)}) > 1:
            return None
        return Lanes(types.boolean) if compares else _common(*kinds)

    def emit_call(call: _Call) -> Any:
        kind = _common(*call.kinds)
        return emit(call.builder, kind.dtype, call.argument(0, kind), call.argument(1, kind))

    for spelling in [name] if compares else [name, "i" + name.rstrip("_")]:
        patterns = (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)
        _declare(getattr(operator, spelling), result, emit_call, *patterns)


def _arithmetic(for_floats: str, for_integers: str) -> Callable[..., Any]:
    return lambda builder, dtype, a, b: getattr(
        builder, for_floats if isinstance(dtype, types.Float) else for_integers
    )(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, a, b)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, a, b)

    return emit


for _name in ("add", "sub", "mul"):
    _declare_operator(_name, _arithmetic("f" + _name, _name))
for _name, _code in {"and_": "and_", "or_": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr"}.items():
    _declare_operator(_name, _arithmetic(_code, _code))
for _name, _code in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _declare_operator(_name, _comparison(_code), compares=True)


@_primitive(lambda mask, a, b: _shaped(_element(_common(a, b)), mask, a, b))
def where(call: _Call) -> Any:
    """where(mask, a, b), without a branch."""
    return call.builder.select(call.values[0], call.argument(1, call.result), call.argument(2, call.result))


@_primitive(_common)
def multiply_add(call: _Call) -> Any:
    """multiply_add(a, b, c): a * b + c, in one step where the processor can."""
    lanes = f"v{WIDTH}" if isinstance(call.result, Lanes) else ""
    name = f"llvm.fmuladd.{lanes}f{_element(call.result).bitwidth}"
    return call.llvm(name, *(call.argument(index, call.result) for index in range(3)))


@_primitive(lambda value, to: _shaped(to.dtype, value))
def convert(call: _Call) -> Any:
    """convert(value, dtype), from integers or a mask."""
    source, target = _element(call.kinds[0]), _element(call.result)
    signed = getattr(source, "signed", False)
    if isinstance(target, types.Float):
        emit = call.builder.sitofp if signed else call.builder.uitofp
    elif target.bitwidth < getattr(source, "bitwidth", 1):
        emit = call.builder.trunc
    else:
        emit = call.builder.sext if signed else call.builder.zext
    return emit(call.values[0], call.native(call.result))


@_primitive(lambda value, to: _shaped(to.dtype, value))
def reinterpret(call: _Call) -> Any:
    """reinterpret(value, dtype): the same bits."""
    return call.builder.bitcast(call.values[0], call.native(call.result))


@_primitive(Lanes)
def spread(call: _Call) -> Any:
    """spread(number): the number in every lane."""
    return call.argument(0, call.result)


@_primitive(_shaped)
def filled(call: _Call) -> Any:
    """filled(number, like): the number in as many lanes as `like` has."""
    return call.argument(0, call.result)


@_primitive(lambda dtype: Lanes(dtype.dtype))
def lane_numbers(call: _Call) -> Any:
    """lane_numbers(dtype): 0, 1, 2, ..."""
    return call.native(call.result)(list(range(WIDTH)))


@_primitive(lambda array, index: Lanes(array.dtype))
def load(call: _Call) -> Any:
    """load(array, index): WIDTH elements from a flat index on."""
    return call.builder.load(call.address(call.native(call.result)), align=1)


@_primitive(lambda array, index: Lanes(types.uint16))
def load_pairs(call: _Call) -> Any:
    """load_pairs(bytes, index): 2 * WIDTH bytes, two to a lane with the first in the low half."""
    return call.builder.load(call.address(call.native(call.result)), align=1)


@_primitive(lambda array, index, like: _shaped(array.dtype, like))
def load_like(call: _Call) -> Any:
    """load_like(array, index, like): as many elements as `like` has lanes."""
    return call.builder.load(call.address(call.native(call.result)), align=1)


@_primitive(lambda array, index, value: types.none)
def store(call: _Call) -> Any:
    """store(array, index, value): the value's bytes, unconverted, from a flat index on."""
    call.builder.store(call.values[2], call.address(call.values[2].type), align=1)
    return call.context.get_dummy_value()


@_primitive(lambda array, index: types.none)
def prefetch(call: _Call) -> Any:
    """prefetch(array, index): start to bring an element into the nearest cache."""
    arguments = [call.address(ir.IntType(8)), _INDEX(0), _INDEX(3), _INDEX(1)]
    shape = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    call.builder.call(
        cgutils.get_or_insert_function(call.builder.module, shape, "llvm.prefetch.p0"), arguments
    )
    return call.context.get_dummy_value()


@_primitive(lambda mask: types.int64)
def mask_bits(call: _Call) -> Any:
    """mask_bits(mask): an integer whose bit i is lane i."""
    return call.builder.zext(call.builder.bitcast(call.values[0], ir.IntType(WIDTH)), ir.IntType(64))


@_primitive(lambda bits: types.int64)
def count_bits(call: _Call) -> Any:
    """count_bits(integer): how many are set."""
    return call.llvm("llvm.ctpop.i64", call.argument(0, types.int64))

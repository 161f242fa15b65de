"""The types in one function. Of numba's passes it runs only those that kernels need."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core import analysis, bytecode, errors, interpreter, ir, typed_passes, typeinfer
from numba.extending import models, register_model

from trickgym.envs.jit import generators
from trickgym.envs.jit.compile import Instruction, Kernel
from trickgym.envs.jit.contexts import OPERATIONS, TYPES

Returns = Callable[[Kernel, tuple[Any, ...]], Any]  # the type that a kernel gives for arguments of these
# numba would compile each of these as a function apart, for each mix of types.
_OUR_BUILTINS = {min: generators.least, max: generators.greatest, int: generators.whole}


class Callee(types.Dummy):  # type: ignore[misc]
    """The type of a `Kernel`, or of a generator of code."""

    def __init__(self, callee: Any) -> None:
        self.callee = callee
        super().__init__(f"Callee({id(callee)})")


register_model(Callee)(models.OpaqueModel)


class Typed(NamedTuple):
    code: Any  # numba's
    variables: dict[str, Any]
    returns: Any
    signatures: dict[Any, Any]  # of its calls and operations


def _widened(argument: Any) -> Any:
    """Every integer is an int64, which gives one version of each function and no mixed arithmetic."""
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) else argument


@functools.cache
def generated(generator: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """An instruction's signature, and the function that emits its code."""
    given = arguments if getattr(generator, "needs_literals", False) else map(types.unliteral, arguments)
    if not (made := generator(TYPES, *given)):
        raise errors.TypingError(f"{generator.__name__} cannot take {arguments}")
    return made  # type: ignore[no-any-return]


def is_member(whole: Any, index: Any) -> bool:
    return isinstance(whole, types.BaseTuple) and isinstance(index, types.IntegerLiteral)


@functools.cache
def signature_of(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Of one of numba's own functions or operators."""
    if function is operator.getitem and is_member(*arguments):
        return arguments[0][arguments[1].literal_value](*arguments)
    return TYPES.resolve_function_type(function, arguments, {})


class _Resolver:
    """Stands in for numba's typing context. It knows kernels, and remembers numba's answers, which are slow to come."""

    resolve_getattr = staticmethod(functools.cache(TYPES.resolve_getattr))
    resolve_setattr = staticmethod(functools.cache(TYPES.resolve_setattr))
    resolve_setitem = staticmethod(functools.cache(TYPES.resolve_setitem))

    def __init__(self, returns: Returns) -> None:
        self._returns = returns

    def __getattr__(self, name: str) -> Any:
        return getattr(TYPES, name)

    def resolve_value_type(self, value: Any) -> Any:
        if isinstance(value, Kernel):
            return value._numba_type_
        is_ours = callable(value) and value in _OUR_BUILTINS
        return Callee(_OUR_BUILTINS[value]) if is_ours else TYPES.resolve_value_type(value)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        if keywords:
            raise errors.TypingError("a kernel's calls take no keywords")
        if not isinstance(function, Callee):
            return signature_of(function, tuple(arguments))
        if not isinstance(function.callee, Kernel):
            return generated(function.callee, tuple(arguments))[0]
        widened = tuple(map(_widened, arguments))
        return self._returns(function.callee, widened)(*widened)


class _Constraints(typeinfer.ConstraintNetwork):  # type: ignore[misc]
    def propagate(self, inferer: Any) -> list[Exception]:
        """Without the recording of warnings around each one."""
        failures = []
        for constraint in self.constraints:
            try:
                constraint(inferer)
            except errors.TypingError as error:
                failures.append(errors.TypingError(str(error), loc=constraint.loc, highlighting=False))
        return failures


def type_of_kernel(kernel: Kernel) -> Callee:
    if isinstance(kernel, Instruction):
        return Callee(getattr(kernel.generators(), kernel.function.__name__.lstrip("_")))
    return Callee(kernel)


def _hold_values_apart(code: Any) -> None:
    """A variable has one type, which holds all that it is given. Each value is first made in its own, and then cast."""
    for block in code.blocks.values():
        body = []
        for statement in block.body:
            is_new = isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Var | ir.Arg)
            if is_new and len(code._definitions[statement.target.name]) > 1:
                body.append(ir.Assign(statement.value, block.scope.make_temp(statement.loc), statement.loc))
                statement.value = body[-1].target
            body.append(statement)
        block.body = body


def typed(function: Any, arguments: tuple[Any, ...], returns: Returns) -> Typed:
    identity = bytecode.FunctionIdentity.from_function(function)
    code = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
    code.generator_info = None
    analysis.dead_branch_prune(code, arguments)
    _hold_values_apart(code)

    inferer = typeinfer.TypeInferer(_Resolver(returns), code, errors.WarningsFixer(errors.NumbaWarning))
    inferer.constraints = _Constraints()
    for place, (name, kind) in enumerate(zip(code.arg_names, arguments, strict=True)):
        inferer.seed_argument(name, place, kind)
    with TYPES.callstack.register(OPERATIONS.target, inferer, identity, arguments):
        inferer.build_constraint()
        inferer.propagate()
        variables, result, signatures = inferer.unify()
    return Typed(typed_passes.PreLowerStripPhis()._strip_phi_nodes(code), variables, result, signatures)

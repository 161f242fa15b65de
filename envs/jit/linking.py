"""Kernels that only compiled code calls are kept as LLVM code, to be linked into their callers.

numba would optimise each one three times over and make machine code of it, which nothing runs.
"""

from typing import Any

from numba.core import codegen, compiler


class _Unassembled(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Once, so that each caller does not have to start from the beginning."""
        made = self._codegen._module_pass_manager(loop_vectorize=False, slp_vectorize=False, opt=2)
        passes, *builder = made if isinstance(made, tuple) else (made,)  # numba 0.61 has no builder
        passes.run(self._final_module, *builder)

    def _finalize_final_module(self) -> None:
        self._finalized = True


class ForLinking(compiler.Compiler):  # type: ignore[misc]
    """numba's pipeline, without its last step."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        return super().compile_extra(function)

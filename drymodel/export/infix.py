"""Write a value as an expression, in any language that has + - * / and calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from drymodel.export.graph import INFIX, Value

_BINDING = {"==": 1, ">": 1, "+": 2, "-": 2, "*": 3, "/": 3}


@dataclass(frozen=True)
class Dialect:
    # Format strings by operation, for those that are not written as `call` has it.
    forms: Mapping[str, str]
    call: str  # With the fields `op` and `arguments`.

    def write(self, value: Value, known: Callable[[Value], str | None]) -> str:
        """`known` gives the text of each operand that is not to be spelt out in place."""
        texts = []
        for place, operand in enumerate(value.operands):
            text = known(operand)
            binding = _BINDING.get(operand.op) if text is None else None
            text = text or self.write(operand, known)
            # Sums round differently in another order, so a + (b + c) keeps its brackets.
            loose = binding and binding < _BINDING.get(value.op, 4) + place
            operator = value.op in (*INFIX, "negate")
            texts.append(f"({text})" if operator and (loose or text.startswith("-")) else text)
        if value.op in self.forms:
            return self.forms[value.op].format(*texts)
        if value.op in INFIX:
            return f" {value.op} ".join(texts)
        if value.op == "negate":
            return f"-{texts[0]}"
        return self.call.format(op=value.op, arguments=", ".join(texts))

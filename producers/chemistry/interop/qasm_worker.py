"""The confined process, which parses OpenQASM with Qiskit and replies with the stored gates."""

import re
from contextlib import suppress
from typing import Any

from ledger.errors import LedgerError, import_extra
from ledger.runtime import confinement
from producers.chemistry.interop import qasm_dialects
from producers.chemistry.interop.from_qiskit import read_qiskit
from producers.chemistry.interop.reading import Reading

_MANY_STATEMENTS = 500


def parse(version: int, program: str) -> Reading:
    """Parse a program in this process. This opens no file, but has no limit on time or memory."""
    try:
        program = qasm_dialects.standardised(version, program)
        return read_qiskit(_version_2(program) if version == 2 else _version_3(program))
    except (LedgerError, MemoryError, RecursionError, KeyboardInterrupt):
        raise
    except Exception as error:
        message = str(getattr(error, "message", error)) or type(error).__name__
        located = re.sub(r"^(?:<input>:|L)?([0-9]+)(?:,|:C)[0-9]+:", r"line \1:", message)
        raise LedgerError(located[:300]) from error
    except BaseException as error:  # A panic in Qiskit's Rust code is not an Exception.
        raise LedgerError("it has a number or a register too large to be read") from error


def _version_2(program: str) -> Any:
    qasm2 = import_extra("qiskit.qasm2", "interop")
    # Qiskit and PennyLane write gates that they do not define. A file's own definition prevails.
    defined = set(re.findall(r"\bgate\s+(\w+)", program))
    usual = [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name not in defined]
    if "gphase" not in defined:  # PennyLane writes a global phase on any number of qubits.
        program = re.sub(r"\bgphase[ \t]*\([^;\n]{0,999};", "", program)
    return qasm2.loads(
        program,
        include_path=(),  # Only qelib1.inc, which is built in, can then be included.
        custom_instructions=usual,
        custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
    )


def _version_3(program: str) -> Any:
    # The parser of version 2 is a hundred times as fast, and a long program is usually plain.
    if program.count(";") > _MANY_STATEMENTS and (plain := qasm_dialects.in_version_2(program)):
        with suppress(import_extra("qiskit.qasm2", "interop").QASM2ParseError):
            return _version_2(plain)
    importer = import_extra("qiskit_qasm3_import", "interop")
    from antlr4 import PredictionMode

    try:  # ANTLR's quick mode is far faster, and either agrees with the full one or fails.
        tree = _syntax_tree(program, PredictionMode.SLL)
    except LedgerError:
        tree = _syntax_tree(program, PredictionMode.LL)
    _refuse_truncation(tree)
    _number_parameters(tree)
    return importer.convert(tree)


def _syntax_tree(program: str, mode: Any) -> Any:
    from antlr4 import CommonTokenStream, InputStream
    from antlr4.error.ErrorListener import ErrorListener
    from openqasm3.parser import QASMNodeVisitor, qasm3Lexer, qasm3Parser

    def refuse(_: Any, symbol: Any, line: int, column: int, message: str, error: Any) -> None:
        raise LedgerError(f"line {line}: {message.partition(' expecting {')[0][:200]}")

    listener = ErrorListener()
    listener.syntaxError = refuse
    lexer = qasm3Lexer(InputStream(program))
    parser = qasm3Parser(CommonTokenStream(lexer))
    parser._interp.predictionMode = mode
    for stage in (lexer, parser):
        stage.removeErrorListeners()
        stage.addErrorListener(listener)
    return QASMNodeVisitor().visitProgram(parser.program())


def _refuse_truncation(tree: Any) -> None:
    """Refuse a quotient such as 1/2, which the importer takes for 0 and people for a half."""
    from openqasm3 import ast, visitor

    def whole(node: Any) -> bool:
        if isinstance(node, ast.BinaryExpression):
            return whole(node.lhs) and whole(node.rhs)
        return isinstance(getattr(node, "expression", node), ast.IntegerLiteral)

    def visit(node: Any) -> None:
        if node.op.name == "/" and whole(node):
            raise LedgerError(
                f"line {node.span.start_line}: OpenQASM 3 rounds a quotient of integers; "
                "write 1.0/2 for a half"
            )
        walker.generic_visit(node)

    walker = visitor.QASMVisitor()
    walker.visit_BinaryExpression = visit
    walker.visit(tree)


def _number_parameters(tree: Any) -> None:
    """Rename each gate's parameters, since the importer binds them in alphabetical order."""
    from openqasm3 import ast, visitor

    names: dict[str, str] = {}
    walker = visitor.QASMVisitor()
    walker.visit_Identifier = lambda node: setattr(node, "name", names.get(node.name, node.name))
    for gate in tree.statements:
        if isinstance(gate, ast.QuantumGateDefinition):
            names = {each.name: f"{n:06} {each.name}" for n, each in enumerate(gate.arguments)}
            for node in (*gate.arguments, *gate.body):
                walker.visit(node)


if __name__ == "__main__":
    confinement.serve(tuple[int, str], lambda job: [parse(*job)])

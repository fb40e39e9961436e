import os
from pathlib import Path

from planspot.core import get_memory_bytes
from planspot.pipeline import Failure, run_file_tasks, run_tasks


def test_run_file_tasks_keeps_order_and_names_file_in_failures():
    expressions = {"a": "1 + 1", "b": "__import__('os')._exit(1)", "c": "1 / 0", "d": "2 + 2"}

    actual = list(run_file_tasks(eval, [(Path(name), code) for name, code in expressions.items()], workers=2))

    assert actual == [
        2,
        Failure("b: its process crashed or ran out of memory"),
        Failure("c: planspot failed on this file, which is a bug: ZeroDivisionError('division by zero')"),
        4,
    ]


def test_run_tasks_items_above_memory_budget_run_singly():
    items = [f"__import__('os').getpid() + 0 * {index}" for index in range(4)]

    results = run_tasks(eval, items, workers=4, estimate_bytes=lambda _: get_memory_bytes())

    [process_id] = {process_id for _, process_id in results}
    assert process_id != os.getpid()

"""What a run reports once it has been stopped."""

import multiprocessing
import threading
from types import SimpleNamespace

from kcsxl.app.problems import Problem
from kcsxl.app.runs import Run


def test_an_error_that_stopping_causes_is_not_reported():
    pipe, other_end = multiprocessing.Pipe()

    def work():
        _order, _stop = other_end.recv(), other_end.recv()
        other_end.send(Problem("ImportError: initialization failed"))

    (worker := threading.Thread(target=work)).start()
    run = Run(None, 0, None, SimpleNamespace(pipe=pipe, process=worker))
    run.stop()
    assert (run.is_over, run.outcome) == (True, None)

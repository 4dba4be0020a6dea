"""Runs long tasks side by side, under one progress bar."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from threading import Thread
from typing import Any, TypeVar

from tqdm import tqdm

from hpttp_ros.errors import HpttpError

Result = TypeVar("Result")
Tick = Callable[[], object]  # a task calls it once a frame

MOST_JOBS = 8
_FRAMES_A_JOB = 2000  # fewer take less time than starting a process does
_BYTES_A_JOB = 2e9  # twice what one needs, to leave the machine usable
_frames_done: Any = None  # in a worker: a counter for each task, which the parent reads


def sensible_jobs(frames: int, threads: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(MOST_JOBS, cores // threads, frames // _FRAMES_A_JOB, int(memory / _BYTES_A_JOB)))


def run_all(tasks: Sequence[Callable[[Tick], Result]], frames: int, jobs: int) -> list[Result]:
    """The results, in the order of the tasks. The first error, or Ctrl-C, stops them all."""
    jobs = min(jobs, len(tasks))
    with tqdm(total=frames, unit="frame", leave=False, disable=None) as progress:
        if jobs == 1:
            return [task(progress.update) for task in tasks]
        with _pool(jobs, len(tasks)) as (pool, frames_done):
            with _ctrl_c_held():  # workers start here, and inherit the deafness: the parent alone answers
                futures = [pool.submit(_work, task, index) for index, task in enumerate(tasks)]
            waiting = set(futures)
            while waiting:
                finished, waiting = wait(waiting, 0.2, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                progress.update(sum(frames_done) - progress.n)
            return [future.result() for future in futures]


@contextmanager
def _pool(jobs: int, tasks: int) -> Iterator[tuple[ProcessPoolExecutor, Any]]:
    context = multiprocessing.get_context("spawn")  # neither CUDA nor torch's threads survive a fork
    frames_done, others = context.RawArray("q", tasks), set(context.active_children())
    with ProcessPoolExecutor(jobs, context, _start_worker, (frames_done,)) as pool:
        try:
            yield pool, frames_done
        except BrokenProcessPool:
            raise HpttpError("a worker process was killed, perhaps for want of memory: lower --jobs") from None
        except BaseException:
            for worker in set(context.active_children()) - others:
                worker.terminate()
            raise


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(frames_done: Any) -> None:
    global _frames_done
    _frames_done = frames_done
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(task: Callable[[Tick], Result], index: int) -> Result:
    def tick() -> None:
        _frames_done[index] += 1

    return task(tick)

"""How a tab answers a visitor: what the server keeps for them, and which of their actions may still change the page."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial, wraps
from threading import RLock
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import gradio as gr

from clinexplore.errors import InputError
from clinexplore.outcomes.work import showing as showing
from clinexplore.server.handlers import EVENT, reported
from clinexplore.views import messages

Updates = dict[Any, Any]  # by component
Result = TypeVar("Result")


class Commit(NamedTuple):
    """A step that replaces the tab's result, with the updates that show it. Both happen, or neither."""

    result: Any
    updates: Updates


Steps = Iterable[Updates | Commit]


class TabState(Generic[Result]):
    """What the server holds of one tab for one open page. It lives in memory, and goes when the page closes."""

    GONE: ClassVar[str] = "This result is no longer on the server. Ask for it again."

    def __init__(self, result: Result | None = None) -> None:
        self.result, self.lock, self._latest = result, RLock(), 0

    def __deepcopy__(self, memo: object) -> "TabState[Result]":
        """Gradio makes each visitor's state by copying a first one."""
        return type(self)()

    def shown(self) -> Result:
        if self.result is None:
            raise InputError(self.GONE)
        return self.result

    def run(self, steps: Steps, number: int | None = None) -> Iterator[Updates]:
        """Supersede the tab's work: it ends at its next step, and neither shows, commits nor reports anything more.

        A script that numbers its requests gives `number`, so that one that arrives late supersedes nothing.
        """
        with self.lock:
            mine = self._latest + 1 if number is None else number
            self._latest = max(self._latest, mine)
        return self._while(lambda: self._latest == mine, iter(steps))

    def stop(self, updates: Updates) -> Iterator[Updates]:
        """End the tab's work, and keep its result."""
        return self.run([Commit(self.result, updates)])

    def alongside(self, steps: Steps) -> Iterator[Updates]:
        """Work on the result, such as saving it. It leaves the tab's work running, and fails if the result changes."""
        result = self.shown()
        if not (yield from self._while(lambda: self.result is result, iter(steps))):
            raise InputError("The result changed before this was ready. Ask for it again.")

    def _commit(self, result: Result | None) -> None:
        self.result = result

    def _while(self, is_current: Callable[[], bool], steps: Iterator[Any]) -> Generator[Updates, None, bool]:
        """Returns whether every step was taken."""
        while is_current():
            try:
                step = next(steps)
            except StopIteration:
                return True
            except Exception:
                if is_current():
                    raise
            with self.lock:
                if not is_current():
                    break
                if isinstance(step, Commit):
                    self._commit(step.result)
                    step = step.updates
            if step:
                yield step
        return False


def listen(
    state: gr.State,
    outputs: list[Any],
    triggers: Any,
    handler: Callable[..., Iterable[Updates]],
    inputs: list[Any],
    errors: list[Any],
    **options: Any,
) -> Any:
    """On a trigger, or any of a list, call `handler(state, *inputs)` and put the updates that it gives on the page.

    The call holds the state's lock, so a handler that is no generator can change the state and `run` as one act.
    A failure becomes one line in the first component of `errors`, and empties the others.
    """

    @wraps(handler)
    def handle(own: TabState[Any], *values: Any) -> Iterator[Updates]:
        try:
            with own.lock:
                updates = handler(own, *values)
            yield from updates
        except Exception as error:
            yield dict.fromkeys(errors, "") | {errors[0]: messages.problem(reported(error))}
        yield {errors[0]: gr.skip()}  # Gradio sends a handler's last updates once more as it ends, however stale

    bind = partial(gr.on, triggers) if isinstance(triggers, list) else triggers
    return bind(handle, [state, *inputs], outputs, **EVENT | {"trigger_mode": "multiple"} | options)

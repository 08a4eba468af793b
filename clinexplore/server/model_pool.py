"""The models that this server offers. Each loads once, in the background, and is shared by all visitors."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, NamedTuple

from clinexplore import load_encoder
from clinexplore.loading.hub import reporting_downloads
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.work import Returned, Work, stepwise
from clinexplore.server.fair_lock import FairLock, LowPriorityLock
from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.names import CRPT, CRPT_BASE, PLAIN_BERT, find_encoder

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble
    from clinexplore.similarity.encoder import Encoder

_POLL_SECONDS = 0.4
_LONG_WORK_SECONDS = 1.0


class EncoderOffer(NamedTuple):
    name: str  # as `load_encoder` takes it
    title: str
    alias: str | None = None  # of the host's own, whose `name` may be a path

    @property
    def shown_name(self) -> str:
        return self.alias or find_encoder(self.name).name


ENCODERS = (
    EncoderOffer(CRPT, CRPT),
    EncoderOffer(CRPT_BASE, f"{CRPT_BASE.rpartition('/')[2]}, the base of {CRPT}"),
    EncoderOffer(PLAIN_BERT, "Plain BERT (about 440 MB, downloaded once)"),
)


class ModelPool:
    def __init__(self, ensembles: Sequence[EnsembleFile], encoders: Sequence[EncoderOffer] = ENCODERS) -> None:
        """The first ensemble and the first two encoders are the defaults. A browser can only ever pick by position."""
        self.ensembles, self.encoders = list(ensembles), list(encoders)
        # Held for one batch or one chunk's attribution, so that a long note blocks nobody.
        self.lock = FairLock()
        self._loads: dict[int | str, Future[Any]] = {}
        self._one_load, self._bookkeeping = FairLock(), Lock()
        self._downloading: dict[Future[Any], str] = {}

    def ensemble(self, position: int) -> Generator[str, None, "Ensemble"]:
        """Yields lines of progress until the ensemble is there."""
        return self._await(self.start_ensemble(position), f"Loading the {self.ensembles[position].name} models…")

    def encoder(self, position: int) -> Generator[str, None, "Encoder"]:
        return self._await(self.start_encoder(position), "Loading the encoders…")

    def start_encoder(self, position: int) -> "Future[Encoder]":
        offer = self.encoders[position]

        def load() -> "Encoder":
            encoder = load_encoder(offer.name)
            encoder.name = offer.shown_name
            return encoder

        return self._start(offer.name, load)

    def start_ensemble(self, position: int) -> "Future[Ensemble]":
        def load() -> "Ensemble":
            from clinexplore.outcomes.ensemble import Ensemble

            return Ensemble(self.ensembles[position])

        return self._start(position, load)

    def embed(self, position: int, sentences: list[str]) -> Embedding:
        return self.start_encoder(position).result().embed(sentences, self.lock)

    def stepwise(self, work: Work[Returned], report_first: bool = True) -> Work[Returned]:
        """Hold the lock for one step at a time. Work that turns out to be long gives way to the rest.

        The first step's progress is passed on if `report_first`, and then a few a second.
        """
        return stepwise(work, LowPriorityLock(self.lock, _LONG_WORK_SECONDS), report_first)

    def using_the_device(self) -> AbstractContextManager[object]:
        """For work such as loading, which needs the lock only on Apple's GPU. Two threads there crash the process."""
        from clinexplore.loading.devices import best_device

        with self.lock:  # finding the device may try it out
            return self.lock if best_device().type == "mps" else nullcontext()

    def _start(self, key: int | str, load: Callable[[], Any]) -> Future[Any]:
        with self._bookkeeping:
            if key not in self._loads:
                self._loads[key] = Future()
                Thread(target=self._run, args=(key, self._loads[key], load), daemon=True).start()
            return self._loads[key]

    def _run(self, key: int | str, future: Future[Any], load: Callable[[], Any]) -> None:
        """One model loads at a time, but nobody waits for another's download."""

        def report(model: str, received: int) -> None:
            self._downloading[future] = f"Downloading {model}: {received / 1e6:,.0f} MB so far. This happens only once."

        @contextmanager
        def downloading() -> Iterator[None]:
            with self.lock.released(), self._one_load.released():
                yield
            self._downloading.pop(future, None)

        try:
            with self._one_load, self.using_the_device(), reporting_downloads(report, downloading):
                future.set_result(load())
        except Exception as error:
            # It may be tried again. Nor is the error kept: its traceback will hold each waiting visitor's note.
            with self._bookkeeping:
                del self._loads[key]
            future.set_exception(error)
        self._downloading.pop(future, None)

    def _await(self, future: Future[Any], message: str) -> Generator[str, None, Any]:
        while not future.done():
            yield self._downloading.get(future, message)
            wait([future], _POLL_SECONDS)
        return future.result()

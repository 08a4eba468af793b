"""An ensemble: every member scores every chunk, and the scores are averaged."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch

from clinexplore.errors import InputError, ModelError
from clinexplore.loading.devices import best_device, use_bf16
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import naming_faults
from clinexplore.notes.note import Note, whole_note
from clinexplore.notes.warnings import OUT_OF_SCOPE, NoteWarning, find_warnings
from clinexplore.outcomes.aggregation import calibrate, chunk_shares, pool, shares
from clinexplore.outcomes.description import DESCRIPTION_FILE, AdditiveDescription, read_description
from clinexplore.outcomes.ensemble_file import (
    Calibration,
    EnsembleFile,
    MemberEntry,
    TaskEntry,
    without_stale_calibrations,
)
from clinexplore.outcomes.inputs.chunking import Chunk, batches_by_length
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.additive import load_additive
from clinexplore.outcomes.members.heads import with_heads
from clinexplore.outcomes.members.interface import Member
from clinexplore.outcomes.members.network import Outputs
from clinexplore.outcomes.members.transformer import load_transformer
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import ChunkPrediction, MemberPrediction, Prediction, Probabilities, TaskPrediction
from clinexplore.outcomes.tasks import BUILT_IN, Task, TaskDefinition, in_order
from clinexplore.outcomes.weights import weights_digest
from clinexplore.outcomes.work import Work, finish

_CPU_STEP_TOKENS, _GPU_STEP_TOKENS = 1024, 16_384  # a fraction of a second for each


@dataclass(frozen=True)
class _Plan:
    """How one member cuts one note."""

    member: Member
    windows: Windows | None
    chunks: list[Chunk]


@dataclass(frozen=True)
class _MemberOutputs(_Plan):
    logits: dict[Task, torch.Tensor]  # (chunks, classes)
    attention: torch.Tensor | None


class Ensemble:
    """Predicts from notes that are parsed already. The public `predict`, which can explain, is added in `explain`."""

    def __init__(self, file: EnsembleFile, members: Sequence[Member] = ()) -> None:
        """`members` are the file's, if they are loaded already."""
        self.name = file.name or "ensemble"
        self.members = {own.name: own for own in members or [load_member(e, file.definitions) for e in file.members]}
        self.definitions = _definitions(self.members.values(), file.definitions)
        self.tasks = list(self.definitions)
        self._digests = {entry.title: weights_digest(fetch(entry.model, entry.revision)) for entry in file.members}
        self.file = without_stale_calibrations(file, self._retrained)

    def predict_note(
        self, note: Note, window: int | None = None, overlap: int | None = None, memory: ChunkMemory | None = None
    ) -> Prediction:
        return finish(self.predicting(note, window, overlap, memory))

    def predicting(
        self, note: Note, window: int | None = None, overlap: int | None = None, memory: ChunkMemory | None = None
    ) -> Work[Prediction]:
        """The note is parsed and cut by this call, so the steps are left with the models' work. They count chunks.

        `window` and `overlap` replace every member's own. A chunk that `memory` holds is not run again.
        """
        plans, warnings = self._plan(note, window, overlap), find_warnings(note)

        def steps() -> Work[Prediction]:
            (outputs,) = yield from _read([plans], memory)
            return self._prediction(note, warnings, outputs)

        return steps()

    def predict_notes(self, notes: Sequence[Note], memory: ChunkMemory | None = None) -> list[Prediction | InputError]:
        return finish(self.predicting_notes(notes, memory))

    def predicting_notes(
        self, notes: Sequence[Note], memory: ChunkMemory | None = None
    ) -> Work[list[Prediction | InputError]]:
        """As `predicting`. The notes share batches, and one that cannot be read has its refusal in its place."""
        plans: dict[int, list[_Plan]] = {}
        results: dict[int, Prediction | InputError] = {}
        for i, note in enumerate(notes):
            try:
                plans[i] = self._plan(note, None, None)
            except InputError as refusal:
                results[i] = refusal
        warnings = {i: find_warnings(notes[i]) for i in plans}

        def steps() -> Work[list[Prediction | InputError]]:
            for i, outputs in zip(plans, (yield from _read(list(plans.values()), memory)), strict=True):
                results[i] = self._prediction(notes[i], warnings[i], outputs)
            return [results[i] for i in range(len(notes))]

        return steps()

    def predict_texts(self, texts: Sequence[str], tasks: Sequence[Task]) -> list[dict[Task, TaskPrediction]]:
        """For scoring a split: every section is read, the texts share batches, and no warning is sought."""
        members = [member for member in self.members.values() if not set(member.tasks).isdisjoint(tasks)]
        plans = [[_Plan(m, m.windows, m.chunks(note, m.windows)) for m in members] for note in map(whole_note, texts)]
        return [{task: self._combine(task, outputs) for task in tasks} for outputs in finish(_read(plans))]

    def setup(self, task: Task) -> str:
        """All that a calibration depends on, in words. A calibration saves this, and lapses if it changes."""
        members = [member for member in self.members.values() if task in member.tasks]
        weights = shares([member.weight for member in members])
        parts = (
            f"{m.name} {w:.4g} {f'{m.windows.size}/{m.windows.overlap}' if m.windows else 'whole'}"
            for m, w in zip(members, weights, strict=True)
        )
        return f"{self.file.average}, {self.file.chunk_weights}: {', '.join(parts)}"

    def digests(self, task: Task) -> dict[str, str]:
        """Of the weights of the task's members, as they were loaded. A calibration saves these too."""
        return {name: self._digests[name] for name, member in self.members.items() if task in member.tasks}

    def calibration_setup(self, task: Task, sections: str) -> dict[str, object]:
        """All that a calibration depends on, as fields of `Calibration`."""
        return {"fitted_with": self.setup(task), "digests": self.digests(task), "sections": sections}

    def _retrained(self, member: MemberEntry, calibration: Calibration) -> bool:
        return (calibration.digests or {}).get(member.title) not in (None, self._digests[member.title])

    def _plan(self, note: Note, window: int | None, overlap: int | None) -> list[_Plan]:
        windows = [(member, member.windows_with(window, overlap)) for member in self.members.values()]
        return [_Plan(member, own, member.chunks(note, own)) for member, own in windows]

    def _prediction(self, note: Note, warnings: Iterable[NoteWarning], outputs: Sequence[_MemberOutputs]) -> Prediction:
        tasks = {task: _remarked(self._combine(task, outputs), note) for task in self.tasks}
        return Prediction(self.name, note, (*warnings, *_unread(note, outputs)), tasks)

    def _combine(self, task: Task, outputs: Sequence[_MemberOutputs]) -> TaskPrediction:
        average, entry = self.file.average, self.file.tasks.get(task, TaskEntry())
        outputs = [output for output in outputs if task in output.member.tasks]
        weights = shares([output.member.weight for output in outputs])

        def vote(logits: Sequence[torch.Tensor]) -> torch.Tensor:
            return pool(torch.stack(list(logits)), weights, average)

        members, member_logits = [], []
        for output, weight in zip(outputs, weights, strict=True):
            chunk_weights = chunk_shares(output.chunks, self.file.chunk_weights, output.attention).tolist()
            logits = pool(output.logits[task], chunk_weights, average)
            chunks = tuple(
                ChunkPrediction(chunk.spans, chunk.tokens, share, _probabilities(row), chunk.new_tokens)
                for chunk, share, row in zip(output.chunks, chunk_weights, output.logits[task], strict=True)
            )
            member = output.member
            members.append(
                MemberPrediction(member.name, weight, member.trained_on, output.windows, _probabilities(logits), chunks)
            )
            member_logits.append(logits)

        shared: tuple[ChunkPrediction, ...] = ()
        if len(members) > 1 and len({tuple((c.spans, c.weight) for c in member.chunks) for member in members}) == 1:
            shared = tuple(
                replace(chunk, probabilities=_probabilities(vote([output.logits[task][i] for output in outputs])))
                for i, chunk in enumerate(members[0].chunks)
            )
        calibration = entry.calibration
        if calibration and (
            calibration.fitted_with not in (None, self.setup(task))
            or any(output.windows != output.member.windows for output in outputs)
        ):
            calibration = None
        raw = vote(member_logits)
        return TaskPrediction(
            definition=self.definitions[task],
            probabilities=_probabilities(calibrate(raw, calibration) if calibration else raw),
            raw_probabilities=_probabilities(raw),
            first_window=_probabilities(vote([output.logits[task][0] for output in outputs])),
            average=average,
            calibration=calibration,
            calibration_lapsed=calibration is not entry.calibration,
            population=entry.population,
            caveat=entry.caveat,
            members=tuple(members),
            chunks=shared,
        )


def _definitions(members: Iterable[Member], named: Mapping[Task, TaskDefinition]) -> dict[Task, TaskDefinition]:
    """The members' tasks, on whose labels they and the file must agree."""
    found: dict[Task, TaskDefinition] = {}
    for member in members:
        for task, own in member.tasks.items():
            if own != (agreed := found.setdefault(task, named.get(task, own))):
                raise ModelError(
                    f"The labels of {member.name} for {task!r} are {list(own.labels)}, "
                    f"but the ensemble's are {list(agreed.labels)}. They must be the same, in the same order."
                )
    if unused := [task for task in named if task not in found and task not in BUILT_IN]:
        raise ModelError(f"No member predicts {unused[0]!r}. Name it in the `tasks` of those that do.")
    return {task: found[task] for task in in_order(found)}


def in_batches(
    member: Member, chunks: Sequence[Chunk], run: Callable[[list[Chunk]], Outputs], before: int, total: int
) -> Work[Outputs]:
    """What `run` gives for all the chunks, a short step at a time. They come after `before` of a job's `total`."""
    tokens = _CPU_STEP_TOKENS if member.describe().cpu_parameters else _GPU_STEP_TOKENS
    done, parts = list[int](), []
    for batch in batches_by_length(chunks, tokens, fill=0):
        parts.append(run([chunks[i] for i in batch]))
        done += batch
        if before + len(done) < total:
            yield before + len(done), total
    order, attention = torch.tensor(done).argsort(), [part.attention for part in parts if part.attention is not None]
    logits = {task: torch.cat([part.logits[task] for part in parts])[order] for task in parts[0].logits}
    return Outputs(logits, torch.cat(attention)[order] if attention else None)


def _read(notes: Sequence[Sequence[_Plan]], memory: ChunkMemory | None = None) -> Work[list[list[_MemberOutputs]]]:
    """Run each member over the chunks of all the notes, a batch at a time."""
    outputs: list[list[_MemberOutputs]] = [[] for _ in notes]
    done, total = 0, sum(len(plan.chunks) for plans in notes for plan in plans)
    for plans in zip(*notes, strict=True):
        member, chunks = plans[0].member, [chunk for plan in plans for chunk in plan.chunks]
        run = member.predict if memory is None else partial(memory.predict, member)
        logits, attention = yield from in_batches(member, chunks, run, done, total)
        done += len(chunks)
        start = 0
        for own, plan in zip(outputs, plans, strict=True):
            rows = slice(start, start := start + len(plan.chunks))
            parts = {task: values[rows] for task, values in logits.items()}
            own.append(
                _MemberOutputs(member, plan.windows, plan.chunks, parts, None if attention is None else attention[rows])
            )
    return outputs


def _remarked(result: TaskPrediction, note: Note) -> TaskPrediction:
    """With a remark, if the sections at the calibration's fit would have read this note otherwise."""
    fit = result.calibration
    if not (fit and fit.sections) or note.is_read_as(fit.sections):
        return result
    return replace(result, caveat=" ".join(filter(None, (result.caveat, fit.sections_remark))))


def _unread(note: Note, outputs: Sequence[_MemberOutputs]) -> Iterator[NoteWarning]:
    if names := [o.member.name for o in outputs if o.chunks[-1].spans[-1].end < note.read[-1].end]:
        message = f"Only the first window of this note was read by {', '.join(names)}. The rest was passed over."
        yield NoteWarning(OUT_OF_SCOPE, message, None)


def _probabilities(logits: torch.Tensor) -> Probabilities:
    return tuple(logits.softmax(-1).tolist())


def load_member(entry: MemberEntry, named: Mapping[Task, TaskDefinition]) -> Member:
    bf16 = use_bf16(best_device())
    folder = fetch(entry.model, entry.revision)
    with naming_faults(entry.title):
        description = read_description(folder) if (folder / DESCRIPTION_FILE).is_file() else None
        if description and entry.label_keys:
            raise ModelError("this checkpoint names its own labels, so `labels`, `died` and `stay` do not apply.")
        if entry.heads_fit not in (None, weights_digest(folder)):
            raise ModelError("its weights have changed since these heads were trained on them. Train the heads again.")
        own = entry if entry.heads is None else entry.model_copy(update={"tasks": None})
        member: Member
        if isinstance(description, AdditiveDescription):
            member = load_additive(folder, description, own)
        else:
            member = load_transformer(folder, description, own, named, bf16)
        return member if entry.heads is None else with_heads(member, entry, named)

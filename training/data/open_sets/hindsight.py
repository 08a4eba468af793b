"""Model-labelled targets for case reports, from a teacher that reads what happened next.

Only 349 training reports end in a stated death, and most reports state no outcome at all. But every hospital
course shows how ill its patient was. A TF-IDF teacher learns the outcomes from the courses of the labelled
training reports, and its probabilities become the targets for the openings of all the reports that are not
held out. The members still see openings alone.
"""

from collections.abc import Sequence
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.cases import REPORTS_FILE, Case, read_json_lines
from training.data.open_sets.openings import opening_and_course


def hindsight_cases(data: Path, source: str, cases: Sequence[Case]) -> list[Case]:
    """Training cases from `reports.jsonl.gz`. No validation or test report reaches the teacher or the result."""
    held_out = {case.id for case in cases if case.split != "train"}
    labelled = {case.id: case for case in cases if case.split == "train"}
    reports = {
        str(row["id"]): parts
        for row in read_json_lines(data / source / REPORTS_FILE, {"id", "text"})
        if str(row["id"]) not in held_out and (parts := opening_and_course(row["text"]))
    }
    courses = TfidfVectorizer(min_df=10, sublinear_tf=True).fit_transform(course for _, course in reports.values())

    def teach(task: Task, teacher: LogisticRegression) -> list[tuple[float, ...]]:
        known = {i: labelled[k] for i, k in enumerate(reports) if k in labelled and task in labelled[k].targets}
        teacher.fit(courses[list(known)], [case.label(task) for case in known.values()])
        return [tuple(row) for row in teacher.predict_proba(courses).tolist()]

    deaths = teach(MORTALITY, LogisticRegression(class_weight="balanced", max_iter=1000))
    stays = teach(STAY, LogisticRegression(C=3, max_iter=1000))
    taught = []
    for (key, (opening, _)), death, stay in zip(reports.items(), deaths, stays, strict=True):
        targets: dict[Task, tuple[float, ...]] = {MORTALITY: death}
        if key in labelled and STAY in labelled[key].targets:
            targets[STAY] = labelled[key].targets[STAY]
        elif death[1] < 0.5:  # stay is predicted given survival
            targets[STAY] = stay
        taught.append(Case(key, source, key, "train", opening, targets))
    return taught

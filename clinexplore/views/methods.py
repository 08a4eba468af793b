"""The fold that says how a result was made, and how well its attributions converged."""

from clinexplore.explain.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views import wording
from clinexplore.views.markup import Html, fact_list


def methods(prediction: Prediction, explanation: Explanation) -> Html:
    result = prediction.tasks[explanation.target.task]
    windows = "; ".join(
        f"{m.name}: {wording.count(len(m.chunks), 'chunk')} of up to {m.windows.size} tokens, "
        f"overlapping by {m.windows.overlap}"
        for m in result.members
    )
    convergence = "Shown once every chunk is explained."
    if explanation.is_complete:
        convergence = (
            f"The scores add up to {wording.signed(explanation.total)}, and should add up to "
            f"{wording.signed(explanation.change)}, the change from the baseline. Counted chunk by chunk, so that "
            f"nothing cancels, the error is {explanation.error:.3f}. The larger it is, the more the scores are a "
            "ranking of words and not exact shares. They are never rescaled."
        )
    facts = {
        "Ensemble": prediction.ensemble,
        "Chunks": f"{windows}.",
        "Averaging": f"The {result.average} of the chunks are averaged into each model's, and the models' into the "
        "ensemble's, by the votes shown. Calibration, if there is any, comes last.",
        "Attribution": f"{explanation.method_description} Each chunk is attributed alone, before calibration. Its "
        f"scores, in {explanation.unit}, are multiplied by its share of the vote and summed onto the words.",
        "Convergence error": convergence,
    }
    return fact_list(facts.items())

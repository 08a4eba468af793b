"""The fold that says how a result was made, and how far its attributions add up."""

from clinexplore.explain.explanation import INTEGRATED_GRADIENTS, RELEVANCE, TOLERANCE, Explanation
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views import wording
from clinexplore.views.markup import Html, fact_list

_DESCRIPTIONS = {
    RELEVANCE: "Relevance propagation for transformers: gradient × input, with the attention weights, the LayerNorm "
    "scales and the activations' gates held constant in the backward pass.",
    INTEGRATED_GRADIENTS: "Integrated gradients (captum) on the input embeddings, from a chunk of [PAD] tokens, with "
    f"steps added until the error is under {TOLERANCE:.0%}.",
}


def methods(prediction: Prediction, explanation: Explanation) -> Html:
    result = prediction.tasks[explanation.target.task]
    windows = "; ".join(
        f"{m.name}: {wording.count(len(m.chunks), 'chunk')} of up to {m.windows.size} tokens, "
        f"overlapping by {m.windows.overlap}"
        if m.windows
        else f"{m.name}: the whole note"
        for m in result.members
    )
    remarks = ""
    if explanation.without_rules:
        remarks = f" Relevance propagation does not know the architecture of {', '.join(explanation.without_rules)}."
    if additive := [m.name for m in result.members if not m.windows]:
        remarks += f" The scores of {', '.join(additive)} are exact: they are the weights that it adds up."
    facts = {
        "Ensemble": prediction.ensemble,
        "Chunks": f"{windows}.",
        "Averaging": f"The {result.average} of the chunks are averaged into each model's, and the models' into the "
        "ensemble's, by the votes shown. Calibration, if there is any, comes last.",
        "Attribution": f"{_DESCRIPTIONS[explanation.method]}{remarks} Each chunk is attributed alone, "
        f"before calibration. Its scores, in {explanation.unit}, are multiplied by its share of the vote and "
        "summed onto the words.",
        "Adding up": wording.completeness(explanation)
        if explanation.is_complete
        else "Shown once every chunk is done.",
    }
    return fact_list(facts.items())

from random import Random

import torch
from transformers import AutoModel

from training.encoders import Tokens, hidden_states


def test_rows_that_share_a_line_get_the_states_that_each_gets_alone(base):
    encoder, random = AutoModel.from_pretrained(base), Random(0)
    lengths = [(random.randint(1, 30), random.randint(0, 12)) for _ in range(20)]
    rows = [Tokens(random.choices(range(5, 40), k=one + two), [0] * one + [1] * two) for one, two in lengths]
    for row, states in zip(rows, hidden_states(encoder, rows), strict=True):
        alone = encoder(input_ids=torch.tensor([row.ids]), token_type_ids=torch.tensor([row.segments]))
        torch.testing.assert_close(states, alone.last_hidden_state[0], atol=1e-5, rtol=0)

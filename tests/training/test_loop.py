import torch

from training.loop import Plan, fit, make_accelerator


class Mean(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.value = torch.nn.Parameter(torch.zeros(()))

    def forward(self, items):
        return {"loss": (self.value - torch.tensor(items)).square().mean()}


def train(work, steps, scaler=None):
    """Gives the steps that were taken."""
    accelerator, learner, taken = make_accelerator(), Mean(), []
    accelerator.scaler = scaler  # as fp16 sets it, which needs a GPU
    plan = Plan(steps, warmup_steps=0, save_every=1, validate_every=steps, clip=1e9)
    optimizer = torch.optim.SGD(learner.parameters(), 0.1)
    fit(accelerator, learner, optimizer, plan, lambda step: taken.append(step) or [1.0], work)
    return taken


def test_training_names_its_device(tmp_path, capsys):
    train(tmp_path, 1)
    assert "training in fp32 on the CPU" in capsys.readouterr().err


def test_a_run_resumes_with_loss_scaling_after_none_and_then_keeps_its_scale(tmp_path):
    assert train(tmp_path, 2) == [0, 1]
    assert train(tmp_path, 3, torch.amp.GradScaler("cpu", init_scale=8)) == [2]
    scaler = torch.amp.GradScaler("cpu", init_scale=1024)
    assert train(tmp_path, 4, scaler) == [3]
    assert scaler.get_scale() == 8

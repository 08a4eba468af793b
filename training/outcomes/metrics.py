from clinexplore.cohort.metrics import RESAMPLES, auroc, interval, resamples

__all__ = ["RESAMPLES", "auroc", "interval", "resamples"]

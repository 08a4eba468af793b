from clinexplore.stats.metrics import RESAMPLES, auroc, interval, resamples

__all__ = ["RESAMPLES", "auroc", "interval", "resamples"]

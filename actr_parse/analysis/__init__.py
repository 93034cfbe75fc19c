"""Garden-path contrasts, baselines, regressions and mixed models."""

"""A left-corner parser with a latent-annotated PCFG."""

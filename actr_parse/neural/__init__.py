"""Neural models. The only code that imports torch."""

"""Reading models. The only code that imports pyactr."""

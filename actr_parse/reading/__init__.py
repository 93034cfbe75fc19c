"""Reading models. The only code that imports pyactr."""

import warnings

# From Python 3.12 on, where the installer has not compiled pyactr beforehand.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*pyactr")

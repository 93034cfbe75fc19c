"""Reading models. The only code that imports pyactr.

`model` is what a model file says. With the `facts` of a parsed text it makes a `program`, which
`simulation` runs in pyactr, and which `schedule` records once and turns into arithmetic. A `task`
chooses between those two engines.
"""

import warnings

# From Python 3.12 on, where the installer has not compiled pyactr beforehand.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*pyactr")

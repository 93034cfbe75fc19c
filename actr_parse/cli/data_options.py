"""The options of every command that reads reading times."""

from typing import Annotated

from typer import Option

Items = Annotated[str | None, Option(metavar="1,2|1-5", help="Use only these items.")]
Column = Annotated[
    list[str] | None, Option(metavar="OURS=YOURS", help="Name a column, as in rt=RT. Repeat it.")
]
Text = Annotated[str | None, Option(metavar="FILE", help="The stimuli, for a table without words.")]
Measure = Annotated[
    str | None,
    Option(metavar="NAME", help="self-paced, first-pass, go-past, first-fixation or total-time."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of text files, such as cp1252. [default: utf-8]")
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a workbook, or data frame of an R file.")
]
Alignment = Annotated[
    str, Option(metavar="NAME", help="Of Natural Stories' times: realigned or original.")
]
Experiments = Annotated[
    str | None, Option(metavar="A,B", help="Linger experiments or Ibex types to keep.")
]
MinRt = Annotated[
    float | None, Option(metavar="MS", help="Drop faster times. [default: 100 for trials]")
]
MaxRt = Annotated[
    float | None, Option(metavar="MS", help="Drop slower times. [default: 3000 for trials]")
]
MaxSd = Annotated[
    float | None, Option(metavar="N", help="Drop log times N SDs from their reader's mean.")
]
MinAccuracy = Annotated[
    float | None, Option(metavar="SHARE", help="Drop readers with fewer right answers.")
]

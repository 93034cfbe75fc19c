"""A finished fit as plain data, and its folder. Neither needs PyMC or ArviZ."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from actr_parse.arrays import Floats
from actr_parse.data.tables import write_table
from actr_parse.files import StrPath, sha256
from actr_parse.reading.fitted import RESIDUAL, read_summary, reading_draws, stored_file
from actr_parse.reading.model.definition import ReadingModel, load_model
from actr_parse.reading.model.schema import IN_PASSAGES

SAVED_DRAWS = 200
HIGH_PARETO_K = 0.7
CHECKED = ["mean", "sd", "5%", "50%", "95%"]
TABLES = ("predictions", "regions")


def total_and_se(pointwise: Floats) -> tuple[float, float]:
    """A sum over observations, and its standard error."""
    return float(pointwise.sum()), float(np.sqrt(len(pointwise) * pointwise.var()))


def _plain(value: Any) -> Any:
    """`value` in JSON's own types, which have no NaN."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _observed(summary: dict[str, Any]) -> str:
    return f"{summary['observations']:,} observations: {summary['likelihood']}"


def _scored(summary: dict[str, Any]) -> str:
    figures = {name: np.nan if x is None else x for name, x in summary["accuracy"].items()}
    return "{}R² {r2:.3f}, correlation {correlation:.3f}, RMSE {rmse_ms:.1f} ms.".format(
        "Cross-validated " if figures["cross_validated"] else "", **figures
    )


@dataclass(frozen=True, repr=False)
class FitRecord:
    """`summary` is summary.json, and `model` has the posterior means as its values.

    `predictions` has a row per word, and `regions` one per fitted word or region. In a fit of
    several data sets both have a column `data_set`.
    """

    summary: dict[str, Any]
    model: ReadingModel
    predictions: pd.DataFrame
    regions: pd.DataFrame
    groups: dict[str, xr.Dataset]

    def __repr__(self) -> str:
        summary = self.summary
        table = self.parameters.drop(columns="prior").astype(float)
        formats = {"r_hat": "{:.3f}".format, "prior_overlap": "{:.2f}".format}
        formats |= dict.fromkeys(("ess_bulk", "ess_tail"), "{:.0f}".format)
        sets = summary.get("data_sets", {})
        data = f"{len(sets)} data sets" if sets else _observed(summary)
        scores = [f"{name}, {_observed(own)}. {_scored(own)}" for name, own in sets.items()]
        lines = [
            f"Model '{summary['model']}', {data}.",
            table.to_string(float_format="{:.4g}".format, formatters=formats),
            *(scores or [_scored(summary)]),
            *summary["notes"],
            "Converged." if self.converged else f"NOT CONVERGED. {' '.join(summary['problems'])}",
        ]
        return "\n".join(lines)

    @property
    def converged(self) -> bool:
        return self.summary["converged"]

    @property
    def data_sets(self) -> dict[str, Self]:
        """In a fit of several data sets, the fit with each one's own tables, scores and checks."""
        views, start = {}, 0
        for name, own in self.summary.get("data_sets", {}).items():
            chosen = {"observation": slice(start, start := start + own["observations"])}
            groups = {k: g.isel(chosen, missing_dims="ignore") for k, g in self.groups.items()}
            groups["checks"] = groups["checks"].sel(data_set=name, drop=True)
            summary = {key: entry for key, entry in self.summary.items() if key != "data_sets"}
            tables = {
                key: rows[rows["data_set"] == name].drop(columns="data_set").reset_index(drop=True)
                for key, rows in ((key, getattr(self, key)) for key in TABLES)
            }
            views[name] = replace(self, summary=summary | own, groups=groups, **tables)
        return views

    @property
    def parameters(self) -> pd.DataFrame:
        """A row per parameter; `low` and `high` bound the central 95% of its posterior."""
        return pd.DataFrame.from_dict(self.summary["parameters"], orient="index")

    @property
    def posterior(self) -> Any:
        """The fit as ArviZ data."""
        from actr_parse.fitting.libraries import arviz_data, quietly

        with quietly():
            return arviz_data(self.groups | self._percentile_groups())

    def _percentile_groups(self) -> dict[str, xr.Dataset]:
        """Where only the percentiles of replicated data sets were stored, they stand for them."""
        return {
            f"{name}_predictive": xr.Dataset(
                {"rt": (("chain", "draw", "percentile"), sets[None])},
                {"chain": [0], "draw": np.arange(len(sets)), "percentile": np.arange(1, 100)},
            )
            for name, sets in self.replicates.items()
            if name != "observed" and f"{name}_predictive" not in self.groups
        }

    @property
    def draws(self) -> dict[str, Floats]:
        """Each parameter's posterior draws, as (chain, draw)."""
        return {name: self.groups["posterior"][name].to_numpy() for name in self.parameters.index}

    @property
    def prior_draws(self) -> dict[str, Floats]:
        return {name: self.groups["prior"][name].to_numpy()[0] for name in self.parameters.index}

    @property
    def replicates(self) -> dict[str, Floats]:
        """The percentiles 1 to 99 of the data, and of data sets drawn from prior and posterior."""
        checks = self.groups["checks"].isel(data_set=0, missing_dims="ignore")
        sets = {str(name): rows.to_numpy()[:, 2:] for name, rows in checks.items()}
        return sets | {"observed": sets["observed"][0]}

    @property
    def checks(self) -> pd.DataFrame:
        """Statistics of the data in ms, beside their 95% ranges in replicated data sets."""
        if views := self.data_sets:
            return pd.concat({name: own.checks for name, own in views.items()}, names=["data_set"])
        checks = self.groups["checks"].sel(statistic=CHECKED)
        columns = {"observed": checks["observed"].to_numpy()[0]}
        for name in ("prior", "posterior"):
            low, high = np.nanpercentile(checks[name], (2.5, 97.5), axis=0)
            columns |= {f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(columns, pd.Index(CHECKED, name="statistic")).rename({"50%": "median"})

    def write(self, folder: Path) -> None:
        """The CSV files are for other programs: a fit is loaded from posterior.nc."""
        tables = {name: getattr(self, name) for name in TABLES}
        groups = self.groups | {name: table.to_xarray() for name, table in tables.items()}
        # Made in memory, so that a full disk is an ordinary OSError and not one inside HDF5.
        image = xr.DataTree.from_dict(groups).to_netcdf(engine="h5netcdf")
        (folder / "posterior.nc").write_bytes(image)
        for name, table in tables.items():
            write_table(table.round(4), folder / f"{name}.csv")
        read = [name + kind for kind in ("", IN_PASSAGES) for name in (*self.model.free, RESIDUAL)]
        draws = reading_draws(self.draws, self.summary).filter(read)
        kept = np.linspace(0, len(draws), min(SAVED_DRAWS, len(draws)), endpoint=False)
        write_table(draws.iloc[kept.astype(int)], folder / "draws.csv")
        (folder / "model.toml").write_text(self.model.to_toml(), encoding="utf-8")
        hashes = {
            name: sha256(folder / name) for name in ("posterior.nc", "draws.csv", "model.toml")
        }
        summary = json.dumps(_plain(self.summary | {"files": hashes}), indent=2, ensure_ascii=False)
        (folder / "summary.json").write_text(summary + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        path = Path(folder)
        summary = read_summary(path)
        stored = stored_file(path, summary, "posterior.nc")
        with xr.open_datatree(stored, engine="h5netcdf") as tree:
            groups = {name: node.to_dataset().load() for name, node in tree.children.items()}
        tables = [groups.pop(name).to_dataframe().reset_index(drop=True) for name in TABLES]
        model = load_model(stored_file(path, summary, "model.toml"))
        model = replace(model, name=summary["model"], stored=model.file)
        model = model.as_fitted(summary)
        return cls(summary, model, tables[0], tables[1], groups)

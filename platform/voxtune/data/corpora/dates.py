"""Ages from two columns of dates, in the forms in which spreadsheets save them."""

import pandas as pd

from voxtune.errors import InputError

_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
_DAY_ZERO = "1899-12-30"  # of a spreadsheet's serial numbers


def ages_between(where: object, born: pd.Series[str], recorded: pd.Series[str]) -> pd.Series[str]:
    """Whole years, or nothing where a date is missing. Each column is read in the form that fits most of its cells."""
    ages = [
        (day.dt.year - birth.dt.year - (day.dt.strftime("%m%d") < birth.dt.strftime("%m%d"))).astype("Int64")
        for birth in _readings(where, born)
        for day in _readings(where, recorded)
    ]
    if not all(map(ages[0].equals, ages)):
        raise InputError(f"{where}: its dates could have the day or the month first; save them as 1924-07-01")
    return ages[0].astype("str").fillna("")


def _readings(where: object, cells: pd.Series[str]) -> list[pd.Series[pd.Timestamp]]:
    days = cells.str.replace(r"[ T][0-9]{1,2}:.*", "", regex=True)
    serials = pd.to_numeric(days.where(days.str.fullmatch("[0-9]{1,5}")))
    readings = [pd.to_datetime(days, format=form, errors="coerce") for form in _FORMS]
    if serials.max() > 10_000:  # and so they are no years
        readings.append(pd.to_datetime(serials, unit="D", origin=_DAY_ZERO))
    if not (most := max(own.count() for own in readings)) and (given := cells[cells != ""]).size:
        raise InputError(f"{where} row {given.index[0]}: {given.iloc[0]!r} cannot be read as a date; give 1924-07-01")
    return [own for own in readings if own.count() == most]

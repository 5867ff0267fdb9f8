import pytest

from focused.documents._dates import iso_day


@pytest.mark.parametrize(
    "stated",
    [
        "2019/03/05", "2019.3.5", "20190305", "20190305120000", "5 March 2019", "March 5th, 2019",
        "By A. Stone on Mar. 5, 2019 at 3:40 pm EST", "2019-03-05T23:00:00-05:00", "2019-03-05T10:00:00 UTC",
        "2019-03-05 10:00:00 +0100 CET", "Tue, 05 Mar 2019 10:00:00 GMT", "Tue Mar 05 10:00:00 EST 2019",
        "05-Mar-2019",
    ],
)  # fmt: skip
def test_whole_dates(stated):
    assert iso_day(stated) == "2019-03-05"


@pytest.mark.parametrize(
    "stated", ["03/04/2019", "March 2019", "2019-03", "5 March", "9" * 90, "1e999 nan", "1574100000", "0001-01-01", ""]
)
def test_incomplete_ambiguous_and_absurd_dates(stated):
    assert iso_day(stated) is None

"""Optional removal of our own old pictures."""

from aerostrata.config import Config
from aerostrata.products.naming import day_folder, picture_path
from aerostrata.station.ledger import Ledger
from aerostrata.times import DAY


def prune_pictures(config: Config, ledger: Ledger, now: float) -> None:
    """Delete the pictures of days older than `service.keep_pictures_days`, if that is set."""
    if (keep := config.service.keep_pictures_days) is None:
        return
    for day in ledger.products.days():
        if day + DAY < now - keep * DAY:
            pattern = picture_path(config.station.id, "*", day).name
            for path in (config.paths.products / day_folder(day)).glob(pattern):
                path.unlink(missing_ok=True)

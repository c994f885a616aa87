import shutil
import sqlite3

import netCDF4
import pytest

from aerostrata.errors import UsageError
from tests.station.rig import assert_same_values, command, files, read, traces


def test_a_lost_ledger_is_rebuilt_without_rewriting_a_product(rig):
    rig.put(files(2)).settle()
    before = rig.snapshot()
    shutil.rmtree(rig.folder / "state")
    rig.settle()
    assert rig.snapshot() == before


def test_history_comes_back_from_the_products_where_the_raw_files_are_gone(rig, one_shot):
    rig.put(files(2)).settle()
    before = rig.snapshot()
    shutil.rmtree(rig.folder / "state")
    for name in traces(2)[:-1]:
        (rig.inbox / name).unlink()
    rig.put(files(1, first=2)).settle()
    assert before.items() < rig.snapshot().items()
    assert_same_values(rig.products, one_shot)


def test_a_corrupt_ledger_is_set_aside(rig, one_shot):
    rig.put(files(2)).settle()
    (rig.folder / "state" / "ledger.sqlite").write_bytes(b"not a database" * 1000)
    rig.put(files(3)).settle()
    assert_same_values(rig.products, one_shot)
    assert len(list((rig.folder / "state").glob("corrupt-*/ledger.sqlite"))) == 1


def test_a_deleted_product_is_published_again(rig, one_shot):
    rig.put(files(3)).settle()
    rig.product(1).unlink()
    rig.settle()
    assert_same_values(rig.products, one_shot)


def test_a_newer_ledger_is_refused(rig):
    rig.settle()
    with sqlite3.connect(rig.folder / "state" / "ledger.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match=r"format 99.*upgrade"):
        rig.settle()


def test_a_newer_product_is_refused_and_left_alone(rig):
    rig.put(files(1)).settle()
    with netCDF4.Dataset(rig.product(0), "a") as dataset:
        dataset.format_version = 99
    before = rig.snapshot()
    shutil.rmtree(rig.folder / "state")
    with pytest.raises(UsageError, match=r"format 99.*upgrade"):
        rig.settle()
    assert rig.snapshot() == before


def test_hours_that_drew_on_a_deleted_sounding_stay_until_it_is_back(rig, one_shot):
    rig.put(files(3)).settle()
    before = rig.snapshot()
    shutil.rmtree(rig.folder / "state")
    shutil.rmtree(rig.inbox / "soundings")
    rig.settle()
    assert rig.snapshot() == before
    rig.put(files(3)).settle()
    assert_same_values(rig.products, one_shot)


def test_new_settings_reach_inherited_products_only_by_reprocessing(rig):
    rig.put(files(2)).settle()
    before = rig.snapshot()
    shutil.rmtree(rig.folder / "state")
    rig.edit("[lidar]", '[lidar]\nmethod = "elastic"')
    rig.settle()
    assert rig.snapshot() == before
    assert (
        command("reprocess", rig.path, "--from", "2025-04-01", "--to", "2025-04-02").returncode == 0
    )
    assert read(rig.product(1))[0]["retrieval_method"].item() == 2

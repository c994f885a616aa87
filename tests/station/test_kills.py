from tests.station.kills import kill_run


def test_the_archive_converges_whenever_the_daemon_is_killed(tmp_path):
    assert kill_run(tmp_path, kills=8, hours=5) > 0

from manual import follow_page


def test_adding_a_target_goes_as_the_manual_says():
    assert follow_page("adding-a-target.md") >= 5

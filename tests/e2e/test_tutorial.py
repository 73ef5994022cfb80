from manual import follow_page


def test_the_tutorial_does_what_it_says():
    assert follow_page("tutorial.md") >= 10

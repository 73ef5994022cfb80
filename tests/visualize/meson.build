test_binaries += {'visualize': files('draw_test.cpp', 'fitting_test.cpp')}

brig_add_helper(brig-attach
    browser.c main.c relay.c terminal_filter.c)
target_link_libraries(brig-attach PRIVATE brig_static)
set_target_properties(brig-attach PROPERTIES BRIG_STATIC ON)

# For the tests.
add_library(brig_terminal_filter STATIC terminal_filter.c)
target_link_libraries(brig_terminal_filter PUBLIC brig_common)

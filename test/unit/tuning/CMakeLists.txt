cxo_add_unit_tests(tuning cxo_rt)

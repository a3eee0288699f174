find_package(Boost CONFIG REQUIRED)
cxo_add_unit_tests(sanitizer cxo_rt Boost::headers)

# The plain OpenMP examples give the same answers under `weft wrap make`, with all loops as kernels.
. "$(dirname "$0")/../loops/common.sh"
needs make

# races NAME ANSWER
races() {
    WEFT_DEVICE=openmp "$weft_source/scripts/race" "$weft_source/examples/$1" 100 200 > log
    grep "^weft wrap make .*$2" log
    grep -c kernel "wrapped/$1/report"
    lacks host "wrapped/$1/report"
}

test_dam_break() {
    races dam_break 'mean depth 1.126400, least 0.601661, potential energy 6.431635'
}

test_spots() {
    [ -e "$WEFT_BUILD/lib/weft/plugin/weft.so" ] || skip 'there is no plugin for gfortran'
    races spots 'v has the mean 0.036160 and the peak 0.384211'
}

run_tests "$@"

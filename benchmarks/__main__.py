import sys

from benchmarks.page import PARTS, main

main(sys.argv[1:] or PARTS)
